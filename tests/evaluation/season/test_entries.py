import doctest

import pytest

from fotia.evaluation.season.measures import MEASURES, measure_of, measures_in
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.measures.example import view_of
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily, season


@pytest.mark.parametrize("key", [key for key, entry in MEASURES.items() if not entry.is_count])
def test_each_measure_is_defined_and_its_example_is_true(key):
    compute = MEASURES[key].compute
    assert all(f"{part}:" in compute.__doc__ for part in ("Formula", "Source", "Missing values", "Example"))
    example = doctest.DocTestParser().get_doctest(compute.__doc__, compute.__globals__, key, None, 0)
    example.globs["view_of"] = view_of
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


def test_one_entry_reaches_every_output(monkeypatch):
    @measure("burned", "Land burned at {}%", ".1%", "whole_maps", each="all_areas")
    def burned(view, areas):
        return [view.ratio(view["fire_pixels"], view["cells"]) for _ in areas]

    monkeypatch.setitem(MEASURES, "burned", burned)
    fires, _, scores = season(8)
    result = evaluate(cube_of(fires), maps={"a": daily(scores)})
    own = result.summary["forecasts"]["a"]
    assert own["burned"]["5"] == result.measures["a"]["burned/5"].value == pytest.approx(fires.mean())
    assert own["intervals"]["burned"]["5"] and "burned/5" in set(result.tables["measures"].measure)
    assert measure_of("burned/5") in measures_in("whole_maps", result.season.settings)
    assert measure_of("burned/5").heading == "Land burned at 5%"
    assert len(repr(result)) < 250 < len(str(result)) and result.verdict.headline in str(result)
