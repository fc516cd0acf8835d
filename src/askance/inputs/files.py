"""Text and JSON from plain or gzipped files, within a size limit."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from askance.errors import AskanceError

# Text is held in memory whole. SQuAD's training set is 30 MB.
MAX_TEXT_BYTES = 2 << 30
# War and Peace has 3.2 million.
MAX_CELL_CHARACTERS = 5_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_CHUNK_BYTES = 16 << 20
# Real data packs up to about fiftyfold. Small files cost nothing, whatever their ratio.
MAX_EXPANSION, _HARMLESS_BYTES = 200, 256 << 20


def check_expansion(path: Path, unpacked: int) -> None:
    """Refuse a small file that unpacks to a huge one, before memory or disk fills."""
    if unpacked > max(_HARMLESS_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise AskanceError(
            f"{path} unpacks to more than {MAX_EXPANSION} times its size, which is the limit; "
            "if it is real data, save it without compression, as a .npy or a plain table."
        )


def extension(path: Path) -> str:
    """Return the suffix that tells a file's format, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def refuse_workbook(path: Path) -> None:
    if extension(path) in _WORKBOOKS:
        raise AskanceError(f"{path} is a spreadsheet's own file. Save it as CSV, in UTF-8.")


def check_length(texts: Sequence[str], where: Callable[[int], str]) -> None:
    """Refuse a text that is too long to be one input. `where` locates its row."""
    if max(map(len, texts), default=0) > MAX_CELL_CHARACTERS:
        row = next(n for n, text in enumerate(texts) if len(text) > MAX_CELL_CHARACTERS)
        raise AskanceError(
            f"{where(row)} has a text of {len(texts[row]):,} characters, over the limit of "
            f"{MAX_CELL_CHARACTERS:,}; cut it into several inputs, or close its open quote."
        )


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    refuse_workbook(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    content = bytearray()
    try:
        size = path.stat().st_size
        with opener(path, "rb") as file:
            while size <= MAX_TEXT_BYTES and (chunk := file.read(_CHUNK_BYTES)):
                content += chunk
                size = max(size, len(content))
                check_expansion(path, size)
        if size > MAX_TEXT_BYTES:
            raise AskanceError(
                f"{path} holds more than {MAX_TEXT_BYTES:,} bytes of text, which is the limit; "
                "split it into smaller files."
            )
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise AskanceError(f"{path}, line {line}, is not UTF-8; save the file as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise AskanceError(f"{path} cannot be read ({error}); check that it is whole.") from error


def split_lines(text: str) -> Iterator[str]:
    """Yield the lines of `text`, each with its own ending."""
    return io.StringIO(text, newline="")


def read_lines(path: Path) -> list[str]:
    """Read a file of one entry a line. Blank lines and line endings are kept."""
    return list(split_lines(read_text(path)))


def json_records(text: str, source: str) -> tuple[Any, list[Any]]:
    """Return a `.json` file's document and the records in it. JSON Lines have neither."""
    first, _, rest = text.strip().partition("\n")
    if first.rstrip().endswith("}") and first.startswith("{") and rest.lstrip().startswith("{"):
        # Hugging Face datasets writes JSON Lines under this extension.
        return None, []
    document = parse_json(text, source)
    records = document.get("data", [document]) if isinstance(document, dict) else document
    return document, records if isinstance(records, list) else [records]


def parse_json(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError as error:
        raise AskanceError(f"{where} is nested too deeply; flatten it to plain rows.") from error
    except ValueError as error:
        raise AskanceError(f"{where} is not valid JSON ({error}); mend it there.") from error
