import numpy as np
import pytest
import xarray as xr
from pytest import approx

from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily, recall_slowly, season


def test_gaps_in_one_forecast_narrow_its_pairs_and_nobody_elses_figures():
    fires, cover, scores = season()
    mask, random = np.isin(cover, [1, 2]), np.random.default_rng(1)
    danger, patchy = random.integers(1, 6, scores.shape).astype(float), random.random(scores.shape)
    danger[:5], danger[:, :6], patchy[:, :, -7:] = np.nan, np.nan, np.nan
    alone = evaluate(cube_of(fires, cover), maps={"a": daily(scores)}, report=False)
    result = evaluate(cube_of(fires, cover, danger=danger), maps={"a": daily(scores), "b": daily(patchy)}, report=False)

    assert result.summary["forecasts"]["a"] == alone.summary["forecasts"]["a"]
    differences = (
        result.tables["differences"].query("area == 10 and counting == 'pixels'").set_index(["forecast", "against"])
    )
    maps = {"a": scores, "b": patchy, "danger": danger}
    for (first, second), row in differences.iterrows():
        both = mask & ~np.isnan(maps[first] + maps[second])
        expected = recall_slowly(maps[first], fires, both, 10) - recall_slowly(maps[second], fires, both, 10)
        assert (row.difference, row.fire_pixels) == approx((expected, (fires & both).sum()))
    everyone = mask & ~np.isnan(danger + patchy)
    for name, values in maps.items():
        common = result.summary["common"]["forecasts"][name]["recall_at_area"]["5"]
        assert common == approx(recall_slowly(values, fires, everyone, 5))
    own = result.summary["forecasts"]["danger"]
    assert (own["days_without_map"], own["fire_pixels_without_forecast"]) == (
        5,
        (fires & mask & np.isnan(danger)).sum(),
    )
    assert (result.verdict.leader, result.verdict.reference) == ("a", "danger")
    classes = result.tables["classes"]
    assert classes.fire_pixels.tolist() == [(fires & mask & (danger == level)).sum() for level in range(1, 6)]


def test_the_verdict_follows_the_interval():
    fires, cover, scores = season()
    cube, maps = cube_of(fires, cover), {"good": daily(scores), "same": daily(scores**2), "bad": daily(1 - scores)}

    def verdict(first, second, **options):
        chosen = {name: maps[name] for name in (first, second)}
        return evaluate(cube, maps=chosen, reference=second, report=False, **options).verdict

    assert (
        "more fires day by day" in verdict("good", "bad").comparisons[0] and verdict("good", "bad").finding == "better"
    )
    assert "fewer fires over the whole season" in verdict("bad", "good").comparisons[0]
    assert verdict("good", "same").headline == "No clear difference between good and same"
    assert verdict("good", "bad", days="2021-07-01..2021-07-04").finding == "too few fire days"


@pytest.mark.parametrize(
    ("year", "pixels", "days", "official", "past"),
    [
        (2024, 179, 72, [0.056, 0.115, 0.233], [0.145, 0.276, 0.455]),
        (2025, 215, 70, [0.076, 0.154, 0.288], [0.189, 0.288, 0.474]),
    ],
)
def test_the_published_greek_figures(shared_data, pytestconfig, tmp_path, year, pixels, days, official, past):
    path = shared_data / "greece" / "cube_2023_2025.nc"
    with xr.open_dataset(path) as cube:
        cube.past_fires.to_netcdf(tmp_path / "past_fires.nc", encoding={"past_fires": {}})
    profile = pytestconfig.rootpath / "configs" / "greece.yaml"
    maps, units = tmp_path / "past_fires.nc", {"past_fires": "index"}
    summary = evaluate(path, maps=maps, units=units, profile=profile, season=year, climatology_years=[]).summary
    own, common = summary["forecasts"]["official_class"], summary["common"]["forecasts"]
    assert (own["fire_pixels"], own["fire_days"]) == (pixels, days)
    for found, expected in ((own, official), (common["official_class"], official), (common["past_fires"], past)):
        assert [round(found["recall_at_area"][area], 3) for area in ("5", "10", "20")] == expected
    if year == 2025:
        assert round(own["recall_at_season_area"]["10"], 3) == 0.297
