"""The Corine Land Cover legend."""

import numpy as np

# Grid code n is the n-th of these.
THREE_DIGIT_CODES = (
    *(111, 112, 121, 122, 123, 124, 131, 132, 133, 141, 142),
    *(211, 212, 213, 221, 222, 223, 231, 241, 242, 243, 244),
    *(311, 312, 313, 321, 322, 323, 324, 331, 332, 333, 334, 335),
    *(411, 412, 421, 422, 423, 511, 512, 521, 522, 523),
)

# FireCube's ten fraction groups, in its order, by grid code.
GROUPS = {
    "artificial surfaces": (1, *range(3, 12)),
    "discontinuous urban": (2,),
    "arable land": (12, 13, 14),
    "permanent crops": (15, 16, 17),
    "pastures": (18,),
    "mixed agriculture": (19, 20, 21, 22),
    "forest": (23, 24, 25),
    "shrub and grassland": (26, 27, 28, 29),
    "little or no vegetation": (30, 31, 32, 33, 34),
    "water and wetland": tuple(range(35, 45)),
}

_GRID_CODE = np.zeros(1000, np.int16)
_GRID_CODE[1:45] = _GRID_CODE[list(THREE_DIGIT_CODES)] = np.arange(1, 45)


def grid_codes(codes: np.ndarray) -> np.ndarray:
    """Grid codes 1..44 from integer codes of either kind; 0 for anything that is not a class."""
    return _GRID_CODE[np.clip(codes.astype(np.int32), 0, _GRID_CODE.size - 1)]
