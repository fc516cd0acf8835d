"""SQuAD's files, for what askance does not keep: where each answer starts."""

import gzip
import json
from pathlib import Path
from typing import Any


def paragraphs(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        articles = json.load(file)["data"]
    return [paragraph for article in articles for paragraph in article["paragraphs"]]
