"""Colours and the look that all figures share. Every colour is readable on a light and on a dark page."""

import html
import zlib
from typing import Any

# Okabe and Ito's palette for colour-blind readers, with four more hues to tell eleven kernels apart.
_BLUE = "#0072B2"
_SKY = "#56B4E9"
_ORANGE = "#E69F00"
_GREEN = "#009E73"
_VERMILION = "#D55E00"
_PINK = "#CC79A7"
_VIOLET = "#785EF0"
_SAND = "#B5A642"
_WINE = "#AA3355"
_SLATE = "#66707C"
_GREY = "#8C939D"
_SERIES = (_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _VERMILION, _VIOLET, _SAND, _WINE, _SLATE)

DATA = "#7A828E"
MODEL = "#1585CC"  # brighter than the palette's blue, which sinks into a band on a dark page
ACCENT = _ORANGE
GOOD = _GREEN
BAD = _VERMILION
MUTED = _GREY
MARKED = "#E0249A"  # no kernel has it, so it shows around any node

_KERNELS = {
    "SE": _BLUE,
    "RQ": _SKY,
    "PER": _ORANGE,
    "LIN": _GREEN,
    "MAT12": _VERMILION,
    "MAT32": _PINK,
    "MAT52": _VIOLET,
    "DAMP": _VIOLET,
    "C": _SLATE,
    "WN": "#B0B5BD",
    "CAT": _SAND,
    "CP": _WINE,
    "HOL": "#8C5A2B",
    "EVT": "#5B7F1F",
    "DOM": "#17808A",
    "DOY": "#A8487A",
}
_STRATEGIES = {"auto": _VERMILION, "boems": _BLUE, "boms": _PINK, "gpb": _GREEN, "cks": _ORANGE, "random": _GREY}
_METHODS = {"gp": _BLUE, "tpe": _ORANGE, "grid": _GREEN, "random": _GREY, "manual": _WINE}
_METHODS |= {"skopt": _PINK, "gpyopt": _SKY, "optuna": _VIOLET}


def kernel_color(name: str) -> str:
    """The "#RRGGBB" of a base kernel, the same on every page."""
    return _color_of(name, _KERNELS)


def strategy_color(name: str) -> str:
    """The "#RRGGBB" of a search strategy, the same on every page."""
    return _color_of(name, _STRATEGIES)


def method_color(name: str) -> str:
    """The "#RRGGBB" of an optimizer, the same on every page."""
    return _color_of(name, _METHODS)


def series_color(index: int) -> str:
    """For things with no colour of their own, such as groups or runs."""
    return _SERIES[index % len(_SERIES)]


def _color_of(name: str, known: dict[str, str]) -> str:
    """A new name gets the same colour in every process, and where possible one that is not taken."""
    spare = [color for color in _SERIES if color not in known.values()] or list(_SERIES)
    return known.get(name) or spare[zlib.crc32(name.encode()) % len(spare)]


def translucent(color: str, alpha: float) -> str:
    """The "#RRGGBB" `color` as CSS, with an opacity `alpha` from 0 to 1."""
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def band_color(color: str) -> str:
    """Paler and less clear than the colour itself would be, so that it shows on black as well as on white."""
    paler = bytes(round(channel + 0.35 * (255 - channel)) for channel in bytes.fromhex(color[1:]))
    return translucent(f"#{paler.hex()}", 0.34)


def text_on(color: str) -> str:
    """Black or white, whichever has more contrast with `color`."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(color[1:]))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#FFFFFF"


def escape(text: object) -> str:
    """Users' text for a title, legend or hover label, where Plotly would read tags and `%{…}`."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def template(dark: bool = False) -> dict[str, Any]:
    """A Plotly template. Figures leave backgrounds, grids and text colours to it."""
    text, background, grid, line = (
        ("#E9E9E7", "#181716", "#2E2D2C", "#555453") if dark else ("#262A33", "#FFFFFF", "#ECEEF2", "#C5CAD3")
    )
    axis = {
        "gridcolor": grid,
        "linecolor": line,
        "zerolinecolor": line,
        "zerolinewidth": 1,
        "automargin": True,
        "ticklabelstandoff": 4,  # or the two axes' labels meet in the corner
        "minorloglabels": "complete",
        "title": {"standoff": 8, "font": {"size": 13}},
    }
    return {
        "layout": {
            "font": {"family": '"Source Sans", system-ui, sans-serif', "size": 13, "color": text},
            "paper_bgcolor": background,
            "plot_bgcolor": background,
            "colorway": list(_SERIES),
            "margin": {"l": 8, "r": 12, "t": 30, "b": 8},
            "title": {"x": 0, "xref": "paper", "font": {"size": 15}},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"},
            "hovermode": "closest",
            "hoverlabel": {"align": "left", "namelength": -1},
            "modebar": {"bgcolor": translucent(background, 0.85), "color": MUTED, "activecolor": text},
            "shapedefaults": {"line": {"color": MUTED}},
            "annotationdefaults": {"arrowcolor": MUTED},
            "xaxis": axis,
            "yaxis": axis,
        }
    }
