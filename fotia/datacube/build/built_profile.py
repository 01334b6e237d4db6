"""The profile that a built cube carries: FireCube's meanings, with this cube's own way of storing them."""

import re
from collections.abc import Mapping
from typing import Any

from fotia.base.errors import FotiaError
from fotia.datacube.build.fires.settings import Points
from fotia.datacube.build.layers.legends import CORINE, Legend, legend_of
from fotia.datacube.build.layers.listing import stated_days
from fotia.datacube.build.layers.settings import DatedRaster, Raster
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.conversion import conversion
from fotia.datacube.profile import Feature, Profile, firecube, merge_changes

# A cloudy week, after a product that comes up to a week late.
_LATE_AND_CLOUDY_DAYS = 14


def feature_of(name: str, raster: Raster) -> Feature:
    """A raster's meaning. An observation that FireCube lacks lags a day, as FireCube's do."""
    dated = isinstance(raster, DatedRaster)
    known = (firecube().daily if dated else firecube().static).get(_edition_of(name)[0])
    if known and known.lookahead and isinstance(raster, DatedRaster) and raster.window is None:
        raise FotiaError(f"{name} is a composite. Give its `window`: the days that one covers (16, or dekad).")
    feature = known or Feature(fill_codes=True, lag=1 if dated else 0, unit="1/km2" if raster.counts else "1")
    if isinstance(raster, DatedRaster):
        window = 11 if raster.window == "dekad" else raster.window or 1
        feature = feature.updated(max_age=min(max(feature.max_age, _LATE_AND_CLOUDY_DAYS + window - 1), 366))
    if raster.unit and feature.valid and (factors := conversion(feature.unit, raster.unit)):
        feature = feature.updated(valid=[end * factors[0] + factors[1] for end in feature.valid])
    return feature.updated(scale=1, lookahead=0, unit=raster.unit, valid=raster.valid)


def _daily_feature(name: str, raster: DatedRaster, earlier: dict[str, Any]) -> Feature:
    """Without a `window`, a composite lies on its first day, and a model must wait for its last."""
    feature = feature_of(name, raster)
    if raster.window:
        return feature
    days = stated_days(raster)
    lookahead = days - 1 if days else earlier.get("daily", {}).get(name, {}).get("lookahead", 0)
    return feature.updated(lookahead=lookahead, max_age=feature.max_age + lookahead)


def built_profile(
    settings: BuildSettings, earlier: dict[str, Any], weather: Mapping[str, str] | None = None
) -> Profile:
    """`earlier` is what the cube carried before, since an append may name only some of its sources."""
    standard = firecube()
    daily = {name: _daily_feature(name, raster, earlier) for name, raster in settings.daily.items()}
    indices: dict[str, Any] = {name: {"threshold": classes.threshold} for name, classes in settings.classes.items()}
    daily |= {name: standard.daily.get(name, Feature(unit=unit)) for name, unit in (weather or {}).items()}
    if settings.weather and settings.fwi or "fwi" in settings.daily:
        indices["fwi"] = standard.indices["fwi"].model_dump()
    derived = {
        "name": "built",
        "daily": _in_order(daily, standard.daily),
        "static": _in_order(_static_features(settings), standard.static),
        "indices": indices,
    }
    start = earlier | {"land_cover": _land_cover(settings, earlier)}
    if settings.fires:
        fires = start.get("fires") or {"variable": next(iter(settings.fires)), "missing": "unknown"}
        related = dict.fromkeys([*fires.get("related", []), *settings.fires])
        start["fires"] = fires | {"related": [name for name in related if name != fires["variable"]]}
    return Profile.of(merge_changes(merge_changes(start, derived), settings.profile))


def _land_cover(settings: BuildSettings, earlier: dict[str, Any]) -> dict[str, Any] | None:
    """A cube that says nothing of its mask waits for Corine, which an append may bring."""
    corine = firecube().land_cover
    assert corine
    held = earlier.get("land_cover")
    names = [*settings.static, *earlier.get("static", ())]
    if settings.corine or any(name.startswith("CLC_") for name in names):
        return held or corine.model_dump()
    if held and held["variable"] != corine.variable:
        return held
    if legend := _legend(settings):
        groups = {code: name for name, codes in legend.groups.items() for code in codes}
        is_corine = legend is CORINE
        susceptible = corine.susceptible if is_corine else legend.susceptible_codes
        return {"variable": "cover_{year}", "corine": is_corine, "susceptible": susceptible, "names": groups}
    if given := settings.profile.get("land_cover"):
        return None if isinstance(given, dict) and {"variable", "susceptible"} <= given.keys() else corine.model_dump()
    if settings.profile.get("mask") or earlier and not held:
        return None
    return held or (None if settings.profile.get("region") else corine.model_dump())


def _static_features(settings: BuildSettings) -> dict[str, Feature]:
    standard = firecube().static
    features = {name: feature for name, feature in standard.items() if name.startswith("CLC_") and settings.corine}
    if legend := _legend(settings):
        share = standard["CLC_0"]
        features |= {f"cover_{name}": share.updated(variable=f"cover_{{year}}_{name}") for name in legend.groups}
    for name, points in settings.points.items():
        feature, variable = _edition_of(name)
        features[feature] = Feature(variable=variable, unit=points_unit(points))
    features |= dict.fromkeys(settings.slopes, standard["SLOPE"])
    features |= dict.fromkeys(settings.distances, standard["ROAD_DISTANCE"])
    for name, raster in settings.static.items():
        # Classes are not quantities, so they are no input.
        if raster.resampling != "mode":
            feature, variable = _edition_of(name)
            features[feature] = feature_of(name, raster).updated(variable=variable)
    return features


def points_unit(points: Points) -> str:
    return "1/km2" if points.per_km2 else "1"


def _legend(settings: BuildSettings) -> Legend | None:
    editions = list(settings.land_cover.values())
    if any((other.legend, other.susceptible) != (editions[0].legend, editions[0].susceptible) for other in editions):
        raise FotiaError("Every edition under `land_cover` must have the same `legend` and `susceptible`.")
    return legend_of(editions[0]) if editions else None


def _edition_of(name: str) -> tuple[str, str | None]:
    """POP_DENS_2020 is an edition of the feature POP_DENS."""
    match = re.fullmatch(r"(.+)_\d{4}", name)
    return (match[1], match[1] + "_{year}") if match else (name, None)


def _in_order(features: dict[str, Feature], standard: dict[str, Feature]) -> dict[str, Any]:
    names = [name for name in standard | features if name in features]
    return {name: features[name].model_dump(exclude_none=True) for name in names}
