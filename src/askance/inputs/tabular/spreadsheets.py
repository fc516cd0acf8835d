"""Keeping text from acting as a formula in a spreadsheet, and reading such text back."""

import re

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d,]*\.?\d+([eE][+-]?\d+)?%?")
# No longer text is tried as a number, as that pattern is slow to fail on thousands of digits.
_LONGEST_NUMBER = 400


def inert(cell: object) -> object:
    if not isinstance(cell, str) or not _FORMULA_START.match(cell):
        return cell
    return cell if len(cell) <= _LONGEST_NUMBER and _NUMBER.fullmatch(cell) else "'" + cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_START.match(cell, 1) else cell
