"""Where: what a forecast catches when it may flag the same share of the land every day. No threshold is needed."""

from collections.abc import Sequence

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


@measure("recall_at_area", "Fire pixels in the day's top {}%", ".0%", "equal_area", each="all_areas", common=True)
def recall_at_area(view: View, areas: Sequence[float]) -> list[Resampled]:
    """The share of all fire pixels that lie in their day's top share of the land.

    Formula: the mean over fire pixels of clip((area x cells - cells above it) / cells tied with it, 0, 1), with the
        cells of its own day. Ties are so shared in proportion, and a constant map catches exactly the area.
    Source: a point of the cumulative gains curve, taken day by day.
    Missing values: cells without a forecast are neither ranked nor part of the land.
    Example:
        >>> recall_at_area.compute(view_of([[0.9, 0.5, 0.5, 0.1]], fires=[[1, 1, 0, 0]]), [50])[0].value
        0.75
    """
    return [view.ratio(view[f"caught_{number_key(area)}"], view["fire_pixels"]) for area in areas]


@measure("recall_per_fire_at_area", "Fires in the day's top {}%", ".0%", "equal_area", each="all_areas", common=True)
def recall_per_fire_at_area(view: View, areas: Sequence[float]) -> list[Resampled]:
    """The share of the fires that lie in their day's top share of the land. A large fire weighs as a small one.

    Formula: the mean over fires of the share of the fire's pixels that `recall_at_area` catches.
    Source: the cumulative gains curve, with each pixel weighing one over the size of its fire.
    Missing values: a fire's size is that of its scored pixels, and one without any is left out.
    Example:
        >>> view = view_of([[0.9, 0.9, 0.9, 0.1, 0.1, 0.1]], fires=[[1, 1, 1, 0, 1, 0]])
        >>> recall_per_fire_at_area.compute(view, [50])[0].value
        0.5
    """
    return [view.ratio(view[f"fires_caught_{number_key(area)}"], view["fires"]) for area in areas]
