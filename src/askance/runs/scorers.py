"""Fitted scorers on disk: a `.npz` of plain arrays, with a JSON header among them."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from askance.errors import AskanceError
from askance.runs.atomic import check_format, replacing
from askance.surprise.catalogue import SCORERS
from askance.surprise.scorer import Scorer

FORMAT_VERSION = 1


def save_scorer(scorer: Scorer, path: Path) -> None:
    # Classes may share a large matrix, which is written once.
    distinct = {id(array): array for part in scorer.parts_ for array in part.values()}
    keys = {identity: f"array{number}" for number, identity in enumerate(distinct)}
    header = {
        "format_version": FORMAT_VERSION,
        "scorer": next(name for name, kind in SCORERS.items() if isinstance(scorer, kind)),
        "settings": scorer.settings(),
        "width": scorer.width_,
        "classes": scorer.classes_,
        "parts": [{name: keys[id(a)] for name, a in part.items()} for part in scorer.parts_],
    }
    arrays: dict[str, Any] = {keys[identity]: array for identity, array in distinct.items()}
    with replacing(path) as file:
        np.savez(file, header=json.dumps(header, default=np.generic.item), **arrays)


def load_scorer(path: str | os.PathLike[str]) -> Scorer:
    """Open a file written by a scorer's `save`."""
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
