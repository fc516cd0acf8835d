"""Opening a saved scorer: a `.npz` of plain arrays, with a JSON header among them."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np

from askance.atomic import check_format
from askance.errors import AskanceError
from askance.surprise.catalogue import SCORERS
from askance.surprise.scorer import FORMAT_VERSION, Scorer


def load_scorer(path: str | os.PathLike[str]) -> Scorer:
    """Open a fitted scorer.

    Args:
        path: The file that the scorer's `save` wrote.
    """
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
            header = json.loads(saved["header"].item())
            check_format(header, Path(path), "scorer", FORMAT_VERSION)
            arrays = dict(saved)
        scorer = SCORERS[header["scorer"]](**header["settings"])
        scorer.parts_ = [{name: arrays[key] for name, key in p.items()} for p in header["parts"]]
        scorer.width_, scorer.classes_ = header["width"], header["classes"]
    except AskanceError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise AskanceError(
            f"{path} is not a whole askance scorer ({error}); check the path, or fit and save "
            "it again."
        ) from error
    return scorer
