"""The data behind the report's day picker: every day's pictures and fires, within a budget of bytes."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from fotia.evaluation import figure_style
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.daily.thumbnails import halved
from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.map_sheet import Backdrop
from fotia.evaluation.season.caveats import count_of
from fotia.evaluation.season.results import Evaluation

# A third more once written into the page, which with the figures stays under 25 MB.
PICTURE_BYTES = 13_000_000
_MOST_HALVINGS = 4
_MOST_FIRES_A_DAY = 300


def picker_data(evaluation: Evaluation, backdrop: Backdrop) -> dict[str, Any]:
    season = evaluation.season
    area = season.settings.verdict_area
    distinct = dict.fromkeys(day.own[name].picture for name in season.forecasts for day in season.days_of(name))
    numbers = {picture: number for number, picture in enumerate(distinct)}
    rows = {(row["forecast"], row["date"].date()): row for row in evaluation.days.to_dict("records")}
    days = []
    for day in season.days:
        largest = np.argsort(-np.bincount(day.fires.fire), kind="stable")[:_MOST_FIRES_A_DAY]
        maps = [
            {
                "picture": numbers[day.own[name].picture],
                "text": _caption(rows[name, day.day], area),
                "caught": _caught(day, name, area)[largest].tolist(),
            }
            if name in day.own
            else {"text": f"No map. {day.missing[name]}", "caught": []}
            for name in season.forecasts
        ]
        fires = _fire_marks(day, backdrop.stride)[largest].round(1).tolist()
        days.append({"date": str(day.day), "text": _day_text(day), "fires": fires, "maps": maps})
    land = io.BytesIO()
    Image.fromarray(backdrop.colours).save(land, "png")
    return {
        "days": days,
        "pictures": [data_address(picture) for picture in _within_budget(list(distinct))],
        "land": data_address(land.getvalue()),
        "size": backdrop.colours.shape[1::-1],
        "aspect": backdrop.aspect,
        "coast": "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in (line + 0.5).tolist()) for line in backdrop.coast),
    }


def colour_keys(evaluation: Evaluation) -> list[dict[str, Any]]:
    """For each forecast: its title, and its colours with the value at which each starts."""
    keys = []
    for forecast in evaluation.season.forecasts.values():
        limits = forecast.meaning.colour_limits
        colours = [f"#{colour.tobytes().hex()}" for colour in figure_style.danger_colours(len(limits) + 1)]
        labels = [f"{limit:.3g}" if len(limits) < 7 or step % 2 == 0 else "" for step, limit in enumerate(limits)]
        keys.append({"title": forecast.title, "steps": list(zip(colours, ["", *labels], strict=True))})
    return keys


def data_address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _within_budget(pictures: list[bytes]) -> list[bytes]:
    for _ in range(_MOST_HALVINGS):
        if sum(map(len, pictures)) > PICTURE_BYTES:
            pictures = [halved(picture) for picture in pictures]
    return pictures


def _fire_marks(day: ScoredDay, stride: int) -> np.ndarray:
    """(fire, [x, y, radius]) in a picture's pixels."""
    fire = day.fires.fire
    sizes = np.bincount(fire)
    centres = [np.bincount(fire, along) / sizes / stride + 0.5 for along in (day.fires.columns, day.fires.rows)]
    return np.column_stack([*centres, np.sqrt(sizes / np.pi) / stride])


def _caught(day: ScoredDay, name: str, area: float) -> np.ndarray:
    """For each fire: 1 if at least half of its scored pixels lie in the top share of the land."""
    own = day.own[name]
    fire = day.fires.fire
    caught = np.bincount(fire, np.nan_to_num(own.caught([area])[0]))
    scored = np.bincount(fire, own.scored)
    return ((scored > 0) & (caught >= scored / 2)).astype(int)


def _day_text(day: ScoredDay) -> str:
    if not day.fires.rows.size:
        return "no fire" if day.fires.is_quiet else "no fire seen"
    return f"{count_of(int(day.fires.fire.max()) + 1, 'fire')}, {count_of(day.fires.rows.size, 'pixel')}"


def _caption(row: dict[Any, Any], area: float) -> str:
    sentences = []
    if row["fire_pixels"]:
        sentences.append(f"Its top {area:g}% holds {row[f'recall_top_{number_key(area)}']:.0%} of the fire pixels.")
    if not np.isnan(row["flagged_share"]):
        fires = f" and {row['recall']:.0%} of the fire pixels" if row["fire_pixels"] else ""
        sentences.append(f"It flags {row['flagged_share']:.0%} of the land{fires}.")
    return " ".join(sentences)
