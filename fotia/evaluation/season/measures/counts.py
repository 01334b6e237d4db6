"""What a forecast's figures rest on, and what they leave out. Counts have no intervals."""

import numpy as np

from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


@measure("days", "Days", ",d", "counts")
def days(view: View) -> int:
    """The days that have a map, and whose fires are known."""
    return len(view.days)


@measure("fire_days", "Fire days", ",d", "counts", "percentiles")
def fire_days(view: View) -> int:
    """The days with a scored fire pixel."""
    return int(np.count_nonzero(view["fire_pixels"]))


@measure("no_fire_days", "No-fire days", ",d", "counts", "no_fire")
def no_fire_days(view: View) -> int:
    """The days with no fire anywhere, and no cell whose fires are unknown."""
    return int(view.is_quiet.sum())


@measure("days_without_map", "Days without a map", ",d", "counts")
def days_without_map(view: View) -> int:
    """The days whose fires are known, and for which this forecast has no map."""
    return len(view.season.days) - len(view.days)


@measure("fire_pixels", "Fire pixels", ",d", "counts", "whole_maps")
def fire_pixels(view: View) -> int:
    """The fire pixels that are scored."""
    return int(view["fire_pixels"].sum())


@measure("fire_pixels_off_mask", "Fire pixels off the mask", ",d", "counts")
def fire_pixels_off_mask(view: View) -> int:
    """The fire pixels outside the land that is scored."""
    return view.season.fire_pixels_off_mask


@measure("fire_pixels_without_forecast", "Fire pixels without a forecast", ",d", "counts")
def fire_pixels_without_forecast(view: View) -> int:
    """The fire pixels on the mask at which this forecast has no value, or no map."""
    return view.season.fire_pixels - int(view["fire_pixels"].sum())


@measure("fires", "Fires", ",d", "counts", "whole_maps")
def fires(view: View) -> int:
    """The fires with a scored pixel."""
    return int(view["fires"].sum())


@measure("fires_hit", "Fires with a flagged pixel", ",d", "counts")
def fires_hit(view: View) -> float:
    """The fires with a pixel above the threshold; NaN without a threshold."""
    hit = view["fires_hit"].sum()
    return np.nan if np.isnan(hit) else int(hit)
