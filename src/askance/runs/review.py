"""What a run offers for review: the rows behind review.html and askance export."""

import gzip
import json
from pathlib import Path
from typing import cast

from askance.atomic import check_format, replacing
from askance.core.reviews import Review
from askance.errors import AskanceError
from askance.inputs.files import parse_json, read_text

FORMAT_VERSION = 1
REVIEW_FILE, REVIEW_PAGE = REVIEW_FILES = "review.json.gz", "review.html"


def save_review(folder: Path, review: Review | None) -> None:
    if review is not None:
        content = json.dumps({"format_version": FORMAT_VERSION, **review}, separators=(",", ":"))
        with replacing(folder / REVIEW_FILE) as file:
            file.write(gzip.compress(content.encode(), compresslevel=1, mtime=0))


def load_review(folder: Path) -> Review:
    if not (path := folder / REVIEW_FILE).is_file():
        raise AskanceError(
            f"{folder} has nothing to label; give the --out folder of askance rank or audit."
        )
    content = parse_json(read_text(path), str(path))
    return cast(Review, check_format(content, path, "run folder", FORMAT_VERSION))
