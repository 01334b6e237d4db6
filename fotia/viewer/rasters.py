"""Maps as the viewer takes them: a byte for each cell, deflated. Zero is a cell without a value."""

import base64
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

_MOST_LEVELS = 255


def packed(content: bytes) -> str:
    """As text for a page, which unpacks it with `Fotia.unpack`."""
    return base64.b64encode(zlib.compress(content, 6)).decode()


def raster(codes: np.ndarray, stride: int = 1) -> dict[str, Any]:
    """`codes` holds every so-many-th cell of the grid."""
    rows, columns = codes.shape
    return {"rows": rows, "columns": columns, "stride": stride, "codes": packed(codes.astype(np.uint8).tobytes())}


def graded_raster(values: np.ndarray, limits: Sequence[float], edges: np.ndarray) -> dict[str, Any]:
    """Values rounded into the bins between `edges`, with each bin's middle value and its colour step.

    The limits, at which a new colour starts, are made edges too, so rounding never changes a cell's colour.
    """
    edges = np.union1d(edges, limits).astype(values.dtype)
    assert len(edges) <= _MOST_LEVELS
    known = ~np.isnan(values)
    codes = np.zeros(values.shape, np.uint8)
    codes[known] = 1 + np.digitize(values[known], edges[1:-1])
    middles = [float(f"{middle:.4g}") for middle in (edges[:-1] + edges[1:]) / 2]
    steps = np.digitize(edges[:-1], np.array(limits, values.dtype)).tolist()
    return raster(codes) | {"values": [None, *middles], "steps": [None, *steps], "limits": list(limits)}
