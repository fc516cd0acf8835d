"""The trained BiDAF, for askance.

askance rank dev-v1.1.json.gz --model examples/bidaf/model.py:bidaf
"""

import os
from pathlib import Path

from network import BiDAF
from safetensors.torch import load_file
from tokenizers import Tokenizer
from words import Encoder

import askance

DEFAULT_FOLDER = Path("bidaf-model")
WEIGHTS, LOOKUP = "weights.safetensors", "words.json"


def bidaf(folder: Path | None = None) -> askance.Model:
    """What train.py wrote to `folder`, else to $BIDAF_MODEL, else to ./bidaf-model."""
    folder = folder or Path(os.environ.get("BIDAF_MODEL", DEFAULT_FOLDER))
    if not (folder / WEIGHTS).is_file():
        raise askance.AskanceError(
            f"{folder} holds no trained BiDAF; run train.py, or name its --out in BIDAF_MODEL."
        )
    weights = load_file(folder / WEIGHTS)
    hidden = weights["contextual.forwards.weight_hh_l0"].shape[1]
    network = BiDAF(weights["embedding.words.weight"][1:], hidden)
    network.load_state_dict(weights)
    encode = Encoder(Tokenizer.from_file(str(folder / LOOKUP)))
    return askance.Model(network.eval(), task="qa", encode=encode)
