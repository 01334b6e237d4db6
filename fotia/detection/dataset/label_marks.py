"""Which pixels of a mask or a picture mark fire. Where a file can be read in two ways, the user is asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PIL import ImageColor
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.rasters.geotiff import bands_of, read_stored
from fotia.detection.masks.mask import FIRE, NO_DATA

# A 255 beside 1s, or declared as no data. It is no data, unless it was painted on as fire: only the scene can tell.
UNDECIDED = 2

Colour = tuple[int, ...]

_BLACK = (0, 0, 0)
_WHITE = (255, 255, 255)
# In each channel. A named colour then also takes in its brush's soft edge.
_SAME_COLOUR = 64


@dataclass(frozen=True)
class Marks:
    """The values or colours that are fire, as the user gave them with this option. Empty if the file must tell."""

    fire: Sequence[str] = ()
    # None where a command has no such option.
    option: str | None = "--fire"

    def question(self, name: str, finding: str, example: str) -> FotiaError:
        if not self.option:
            return FotiaError(f"{name} {finding}. Save it with 1 for fire and 0 for none.")
        return FotiaError(f"{name} {finding}. Say what marks fire, as in `{self.option} {example}`.")


@dataclass(frozen=True)
class _Classes:
    """A raster as one number a pixel. `colours` has each number's colour, unless they are plain values."""

    codes: np.ndarray
    colours: dict[int, Colour] | None
    is_rgb: bool = False


def marked_pixels(raster: DatasetReader, marks: Marks) -> np.ndarray:
    """FIRE, 0, NO_DATA or UNDECIDED at each pixel."""
    classes = _read_classes(raster)
    codes = classes.codes
    unknown = np.isnan(codes)
    # What is transparent in a picture is its background.
    blank = np.zeros(codes.shape, bool)
    is_picture = classes.is_rgb or (classes.colours is not None and raster.driver == "PNG")
    flags = raster.mask_flag_enums[0]
    if MaskFlags.alpha in flags or (is_picture and MaskFlags.nodata in flags and not classes.is_rgb):
        blank = _hidden(raster)
    # A GIS that burns polygons into a raster often declares the background, 0, to be no data.
    if raster.nodata and not is_picture:
        unknown |= codes == raster.nodata
    used = sorted(pd.unique(codes[~(unknown | blank)]).tolist())
    undecided = np.zeros(codes.shape, bool)
    one_is_fire = classes.colours is None and (FIRE in used or str(FIRE) in marks.fire)
    if not is_picture and (raster.nodata == NO_DATA or one_is_fire):
        undecided = codes == NO_DATA
        used = [code for code in used if code != NO_DATA]

    if marks.fire:
        fire_codes = _asked_codes(classes, used, marks, raster.name)
    elif len(used) == 1 and np.count_nonzero(blank) > blank.size / 2:
        fire_codes = _overlay_codes(classes, used[0], marks, raster.name)
    else:
        fire_codes = _evident_codes(classes, used, marks, raster.name)
    fire = np.isin(codes, fire_codes) & ~blank
    if not marks.fire and fire_codes != [FIRE] and np.count_nonzero(fire) > fire.size / 2:
        finding = f"is mostly {_spelled(classes, fire_codes[0])}, which may be its background"
        raise marks.question(raster.name, finding, _spelled(classes, used[0], quoted=True))

    label = np.zeros(codes.shape, np.uint8)
    label[unknown] = NO_DATA
    label[undecided] = NO_DATA if marks.fire else UNDECIDED
    # In fotia's own masks the mask band marks cloud, which the scene tells anew.
    if flags == [MaskFlags.per_dataset] and "FOTIA_MASK_FORMAT" not in raster.tags():
        label[(label == 0) & _hidden(raster)] = NO_DATA
    label[fire] = FIRE
    return label


def _hidden(raster: DatasetReader) -> np.ndarray:
    return np.ma.getmaskarray(read_stored(raster, 1, masked=True))


def _read_classes(raster: DatasetReader) -> _Classes:
    indexes = [band.index for band in bands_of(raster)]
    if len(indexes) not in (1, 3):
        raise FotiaError(f"The label {raster.name} has {len(indexes)} bands, so it is not a mask.")
    values = read_stored(raster, indexes)
    if len(indexes) == 3:
        if (brightest := np.nanmax(values)) > 255:
            values = values * (255 / brightest)
        red, green, blue = np.nan_to_num(values).astype(np.uint8)
        codes = red.astype(np.uint32) << 16 | green.astype(np.uint32) << 8 | blue
        colours = {code: tuple(code.to_bytes(3)) for code in pd.unique(codes.ravel()).tolist()}
        return _Classes(codes, colours, is_rgb=True)
    if raster.colorinterp[0] == ColorInterp.palette:
        palette = raster.colormap(1)
        return _Classes(values[0], {code: palette.get(code, _BLACK)[:3] for code in pd.unique(values.ravel()).tolist()})
    return _Classes(values[0], None)


def _overlay_codes(classes: _Classes, code: int, marks: Marks, name: str) -> list[int]:
    """A lone colour on a transparent ground is fire. Black or white may instead be the ground, where it was clipped."""
    colour = classes.colours[code] if classes.colours else (code,) * 3
    if colour in (_BLACK, _WHITE):
        finding = f"holds only {_spelled(classes, code)} on a transparent ground, which may be fire or its absence"
        raise marks.question(name, finding, _spelled(classes, code, quoted=True))
    return [code]


def _evident_codes(classes: _Classes, used: list[int], marks: Marks, name: str) -> list[Any]:
    """One value besides 0, or one colour on black or white."""
    colours = {code: classes.colours[code] for code in used} if classes.colours else {}
    tinted = [code for code, colour in colours.items() if colour not in (_BLACK, _WHITE)]
    if len(set(colours.values())) == len(used):
        if len(tinted) == 1 and len(used) == 2:
            return tinted
        if not tinted:
            return [code for code in used if colours[code] == _WHITE] if len(used) == 2 else []
    red, *others = colours.get(0, _BLACK)
    zero_is_ground = not classes.is_rgb and red <= 2 * max(others)
    nonzero = [code for code in used if code != 0]
    if zero_is_ground and len(nonzero) <= 1 and all(code > 0 for code in nonzero):
        return nonzero
    held = listed(_spelled(classes, code) for code in used)
    example = "red" if classes.colours else _spelled(classes, nonzero[0])
    raise marks.question(name, f"must hold a background and one value for fire, but holds {held}", example)


def _asked_codes(classes: _Classes, used: list[int], marks: Marks, name: str) -> list[Any]:
    codes: list[float] = []
    for mark in marks.fire:
        is_number = mark.lstrip("-").replace(".", "", 1).isdecimal()
        if is_number and not classes.is_rgb:
            codes.append(float(mark))
        elif is_number:
            raise marks.question(name, f"is in colour, so {mark} means nothing in it", "red")
        else:
            with explaining(f"{marks.option} takes numbers, and colours such as red or #ff8000", ValueError):
                wanted = np.array(ImageColor.getrgb(mark)[:3])
            # Plain values are greys.
            colours = classes.colours or {code: (code,) * 3 for code in used}
            if classes.colours is None and np.ptp(wanted):
                raise marks.question(name, f"holds plain values, and no {mark}", "1")
            codes += [code for code in used if np.abs(wanted - colours[code]).max() <= _SAME_COLOUR]
    return codes


def _spelled(classes: _Classes, code: int, quoted: bool = False) -> str:
    if classes.colours is None:
        return f"{code:g}"
    colour = "#" + bytes(classes.colours[code]).hex()
    # A shell takes # for the start of a comment.
    return f"'{colour}'" if quoted else colour
