"""The look of every figure, and its bytes in a file."""

import io
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from fotia.viewer.colours import INK, MUTED, RULE

DPI = 130

# Of the maps inside a PDF or an SVG; lines and text have none.
_PRINT_DPI = 300
_STYLE: Any = {
    "font.size": 9.5,
    # Users' names are text, never formulas.
    "text.parse_math": False,
    "text.color": INK,
    # Fitting each letter to the pixels is slow, and does not show at this size.
    "text.hinting": "no_hinting",
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    # A set height spares matplotlib from measuring every tick label to place the title.
    "axes.titley": 1.0,
    "grid.color": RULE,
    "grid.linewidth": 0.7,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
    # Journals refuse Type 3 fonts, and text that stays text can be edited.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "fotia",
}
# Without a date, the same figure gives the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": DPI, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"dpi": _PRINT_DPI, "metadata": {"CreationDate": None}},
    "svg": {"dpi": _PRINT_DPI, "metadata": {"Date": None}},
}


def house_style() -> AbstractContextManager[None]:
    """Build and render figures inside this."""
    return mpl.rc_context(_STYLE)


class StyledFigure(Figure):
    """Keeps the style when its user saves it, and shows in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("dpi", _PRINT_DPI)
        with house_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return rendered(self)


def rendered(figure: Figure, file_format: str = "png") -> bytes:
    content = io.BytesIO()
    with house_style():
        figure.savefig(content, format=file_format, **_SAVING[file_format])
    return content.getvalue()
