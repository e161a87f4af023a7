"""Figures in one style, as inline SVG or as PDF. No meaning rests on colour alone."""

import io
import re
import warnings
from typing import Any

from markupsafe import Markup

from gravida.results.blocks import Drawing, Picture

GREY = "#666666"
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (8, 1.5)))
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.5,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    # A column's name may hold dollar signs.
    "text.parse_math": False,
}


def as_svg(drawing: Drawing | Picture) -> Markup:
    """Render a figure as SVG that can stand inside a page."""
    if isinstance(drawing, Picture):
        return drawing.markup
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    text = _saved(drawing, "svg", unsigned).decode()
    # Group ids would repeat from one figure of a page to the next.
    body = re.sub(r'<g id="\w+"', "<g", text[text.index(">", text.index("<svg")) :])
    box = f"0 0 {drawing.size[0] * 72:g} {drawing.size[1] * 72:g}"
    start = Markup('<svg role="img" aria-label="{}" viewBox="{}"').format(drawing.caption, box)
    return start + Markup(body)  # matplotlib has escaped the text in it


def as_pdf(drawing: Drawing) -> bytes:
    """Render a figure as a PDF, with the same bytes on every run."""
    return _saved(drawing, "pdf", {"CreationDate": None})


def _saved(drawing: Drawing, kind: str, metadata: dict[str, Any]) -> bytes:
    from matplotlib import style
    from matplotlib.figure import Figure

    saved = io.BytesIO()
    with (
        style.context(["default", _STYLE | {"svg.hashsalt": drawing.name}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure = Figure(drawing.size, layout="constrained")
        drawing.draw(figure)
        figure.savefig(saved, format=kind, metadata=metadata)
    return saved.getvalue()


def line_style(position: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "linestyle": _DASHES[position % len(_DASHES)],
    }


def short(name: str, longest: int = 32) -> str:
    """For a legend, which also passes over a label that starts with an underscore."""
    return (name if len(name) <= longest else f"{name[: longest - 3]}...").lstrip("_")
