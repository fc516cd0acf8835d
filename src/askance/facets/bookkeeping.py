"""Telling the columns that a log keeps about its rows from those that describe the inputs."""

import re

import numpy as np

from askance.facets.facet import Facet, Labels, Numbers

_ABOUT_VERDICT = re.compile(
    r"(is|was)?(correct|incorrect|right|wrong|error)|(abs|absolute|squared)?(error|residual)|loss"
    r"|entropy|uncertainty|(true|gold|actual)(label|class|value)|ytrue|groundtruth"
)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(
    rf"({_MONTH}).*\b20\d\d\b|\b20\d\d[-/.]\d\d?\b|\b\d\d?[-/.]\d\d?[-/.](20)?\d\d\b", re.I
)
_CODE = re.compile(r"[\w:.-]*\d[\w:.-]*")
_LEAST_ROWS, _TELLING_ROWS, _LONGEST_DATE = 10, 200, 40
# Unix times of this century in seconds and finer units, and dates written as 20240302.
_TIMES = [(1e9 * unit, 4e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(20000101, 20991231)]


def restates_verdict(facet: Facet) -> bool:
    """Tell by its name whether a column only says again how the prediction fared."""
    return _ABOUT_VERDICT.fullmatch(re.sub(r"[\W_]", "", facet.title.casefold())) is not None


def counts_rows(facet: Facet) -> bool:
    """Tell whether a column numbers or names the rows."""
    if not isinstance(facet, Numbers):
        texts = _telling(facet)
        return len(set(texts)) == len(texts) >= _LEAST_ROWS and all(map(_CODE.fullmatch, texts))
    values = facet.values
    if len(values) < _LEAST_ROWS or not (values == values.round()).all():
        return False
    # Measurements that lay as close together would often be equal.
    is_dense = np.ptp(values) < len(values) * max(len(values) / 20, 1)
    is_ordered = abs(np.sign(np.diff(values)).sum()) == len(values) - 1
    return bool(is_ordered or (is_dense and len(np.unique(values)) == len(values)))


def tells_time(facet: Facet) -> bool:
    if not isinstance(facet, Numbers):
        texts = _telling(facet)
        return bool(texts) and all(len(t) <= _LONGEST_DATE and _DATE.search(t) for t in texts)
    values = facet.values[~np.isnan(facet.values)]
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    return facet.are_dates or any(a <= low <= high <= min(b, 1.2 * low) for a, b in _TIMES)


def _telling(facet: Facet) -> list[str]:
    cells = [] if isinstance(facet, Labels) else facet.values[:_TELLING_ROWS]
    return [cell for cell in cells if cell and isinstance(cell, str)]
