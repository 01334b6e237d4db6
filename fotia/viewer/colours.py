"""The colours of every map, on paper and on a page."""

import numpy as np

INK = "#1d2733"
MUTED = "#5b6775"
RULE = "#dde2e8"
COAST = "#55616e"
FIRE = "#00c2ff"


def danger_colours(count: int) -> np.ndarray:
    """(count, RGB) bytes from pale yellow to dark red. Lightness falls all the way, so hue is never needed."""
    return colour_steps("YlOrRd", count, first=0.02)


def spread_colours(count: int) -> np.ndarray:
    """Purples, so that doubt is not taken for danger."""
    return colour_steps("Purples", count, first=0.08)


def colour_steps(scheme: str, count: int, first: float) -> np.ndarray:
    from matplotlib import colormaps

    return colormaps[scheme](np.linspace(first, 1, count), bytes=True)[:, :3]


def as_hex(colours: np.ndarray) -> list[str]:
    return [f"#{colour.tobytes().hex()}" for colour in colours]


def as_bytes(colours: list[str]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(colours).replace("#", "")), np.uint8).reshape(-1, 3)
