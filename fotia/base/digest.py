"""Content hashes, by which stored results know the inputs they came from."""

import numpy as np
import xxhash


def digest(*parts: object) -> str:
    """A hash of arrays (shape, type and values), bytes, and anything else by its `repr`."""
    state = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.shape}{part.dtype}".encode())
            state.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            state.update(part if isinstance(part, bytes) else repr(part).encode())
        state.update(b"\0")
    return state.hexdigest()
