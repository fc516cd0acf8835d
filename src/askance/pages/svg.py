"""Charts as inline SVG, whose ink follows the page's text colour."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from askance.progress import printable

INK = "#010203"  # stands in for currentColor, which Matplotlib cannot write
GREY, RIGHT, WRONG = "#8b929c", "#2f7fc1", "#e0572b"
COLOURS = [WRONG, RIGHT, "#2a9d6f", "#b365c9", "#d9a400", "#27b4c8", "#9a6a45", "#ef7fb0"]
COLOURS += ["#8aa632", "#6a62d6"]
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "askance",
    "text.parse_math": False,  # a class name may hold dollar signs
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


def chart(draw: Callable[..., Figure]) -> Callable[..., Markup]:
    @wraps(draw)
    def svg(*args: Any) -> Markup:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            # The warnings are of glyphs that Matplotlib's font lacks; the browser draws them.
            text = _as_svg(draw(*args))
        return Markup(printable(text).replace(INK, "currentColor"))

    return svg


def _as_svg(figure: Figure) -> str:
    file = io.StringIO()
    figure.savefig(file, format="svg", transparent=True, dpi=150)
    text = re.sub(r"<metadata>.*</metadata>", "", file.getvalue(), flags=re.DOTALL)
    return text[text.index("<svg") :]
