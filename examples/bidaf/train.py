"""Train BiDAF on SQuAD v1.1. Stop it at any time; the same command goes on from there.

python examples/bidaf/train.py train-v1.1.json.gz [--glove glove.6B.100d.txt] [--bfloat16]
"""

import argparse
import time
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from model import DEFAULT_FOLDER, LOOKUP, WEIGHTS
from network import BiDAF
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from squad import paragraphs
from torch import Tensor, nn
from words import Encoder, glove_vectors, hub_vectors, word_spans

HUB_VECTORS = "distilbert/distilbert-base-uncased"
CHECKPOINT = "checkpoint.safetensors"
BATCH = 32
RATE = 3e-3
SAVE_EVERY = 100


class Example(NamedTuple):
    context: str
    question: str
    first_word: int
    last_word: int


def read_examples(path: Path) -> list[Example]:
    examples = []
    for paragraph in paragraphs(path):
        starts, ends = zip(*word_spans(paragraph["context"]), strict=True)
        for entry in paragraph["qas"]:
            for answer in entry["answers"][:1]:
                start = answer["answer_start"]
                first = bisect_right(ends, start)
                last = bisect_left(starts, start + len(answer["text"])) - 1
                examples.append(Example(paragraph["context"], entry["question"], first, last))
    return examples


def plan_batches(examples: list[Example], epochs: int, seed: int) -> list[np.ndarray]:
    """Contexts of about one length go together, and differently in every epoch."""
    random = np.random.default_rng(seed)
    lengths = np.array([len(example.context) for example in examples])
    batches = []
    for _ in range(epochs):
        order = np.argsort(lengths * random.uniform(0.95, 1.05, len(lengths)))
        parts = np.array_split(order, -(-len(order) // BATCH))
        batches += [parts[n] for n in random.permutation(len(parts))]
    return batches


def save(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    save_file({name: t.contiguous() for name, t in tensors.items()}, f"{path}.part", notes)
    Path(f"{path}.part").replace(path)


def save_checkpoint(
    path: Path, network: BiDAF, optimiser: torch.optim.Adam, settings: str, step: int
) -> None:
    states = optimiser.state_dict()["state"].items()
    moments = {f"{n}/{name}": value for n, state in states for name, value in state.items()}
    save(path, network.state_dict() | moments, settings=settings, step=str(step))


def resume(path: Path, network: BiDAF, optimiser: torch.optim.Adam, settings: str) -> int:
    """The number of steps already taken."""
    if not path.is_file():
        return 0
    with safe_open(path, "pt") as file:
        notes = file.metadata()
    if notes["settings"] != settings:
        raise SystemExit(f"{path} was started with {notes['settings']}; choose another --out.")
    tensors, state = load_file(path), optimiser.state_dict()
    for key in [key for key in tensors if "/" in key]:
        number, name = key.split("/")
        state["state"].setdefault(int(number), {})[name] = tensors.pop(key)
    network.load_state_dict(tensors)
    optimiser.load_state_dict(state)
    return int(notes["step"])


def train(options: argparse.Namespace) -> None:
    examples = read_examples(options.squad)
    lookup, vectors = glove_vectors(options.glove) if options.glove else hub_vectors(options.hub)
    torch.manual_seed(options.seed)
    network, encode = BiDAF(vectors, options.hidden), Encoder(lookup)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.98), fused=True)
    batches = plan_batches(examples, options.epochs, options.seed)
    settings = (
        f"{len(examples)} questions, vectors {options.glove or options.hub}, "
        f"--hidden {options.hidden} --epochs {options.epochs} --seed {options.seed}"
    )
    options.out.mkdir(parents=True, exist_ok=True)
    done = resume(options.out / CHECKPOINT, network, optimiser, settings)
    losses, started = [], time.monotonic()
    for step, rows in enumerate(batches[done:], done + 1):
        torch.manual_seed(options.seed << 32 | step)  # so that resuming changes no dropout mask
        share = step / len(batches)
        optimiser.param_groups[0]["lr"] = RATE * min(50 * share, 1, 2 * (1 - share))
        contexts, questions, *ends = zip(*(examples[row] for row in rows), strict=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=options.bfloat16):
            logits = network(*encode(list(zip(contexts, questions, strict=True))).tensors)
        loss = sum(map(nn.functional.cross_entropy, logits, map(torch.tensor, ends)))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        losses.append(loss.item())
        if step % SAVE_EVERY == 0 or step == len(batches):
            save_checkpoint(options.out / CHECKPOINT, network, optimiser, settings, step)
            loss, minutes = np.mean(losses[-SAVE_EVERY:]), (time.monotonic() - started) / 60
            print(f"step {step} of {len(batches)}: loss {loss:.2f}, {minutes:.1f} min", flush=True)
    lookup.save(str(options.out / LOOKUP))
    save(options.out / WEIGHTS, network.state_dict())


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path, help="SQuAD's training file")
    parser.add_argument("--out", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--glove", type=Path, help="word vectors in GloVe's text format")
    parser.add_argument("--hub", default=HUB_VECTORS, help="without --glove, whose vectors to use")
    parser.add_argument("--hidden", type=int, default=64, help="the paper's d")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--bfloat16", action="store_true", help="faster on a CPU that has it")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args(arguments)


if __name__ == "__main__":
    train(parse())
