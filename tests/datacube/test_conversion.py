import pytest

from fotia import FotiaError
from fotia.datacube.conversion import conversion
from fotia.datacube.profile import firecube
from fotia.datacube.units import refuse_other_unit

SPELLINGS = [
    ("km/h|km h-1|km/hr|km hr-1|kph|KM/H|kilometer / hour|kmh-1|km h⁻¹", "m/s", 1 / 3.6, 0),
    ("mph|miles per hour", "m/s", 0.44704, 0),
    ("knots|knot|kts|kt|kn", "m/s", 1852 / 3600, 0),
    ("m s**-1|m s^-1|ms-1|m s-1|M/S|meters per second", "m/s", 1, 0),
    ("°C|C|degC|deg C|degrees_Celsius|degrees Celsius|celsius", "K", 1, 273.15),
    ("°F|degF|Fahrenheit", "degC", 5 / 9, -160 / 9),
    ("hPa|hpa|mb|mbar|millibars", "Pa", 100, 0),
    ("mm|kg m**-2|kg/m2|kg m-2|mm/day|mm d-1|kg m-2 day-1", "m", 0.001, 0),
    ("ft|feet", "m", 0.3048, 0),
    ("%|percent", "1", 0.01, 0),
    ("people/ha|persons per hectare", "1/km2", 100, 0),
    ("humans/km^2|km-2|people km-2", "1/km2", 1, 0),
]


@pytest.mark.parametrize(("labels", "unit", "scale", "offset"), SPELLINGS)
def test_usual_spellings(labels, unit, scale, offset):
    for label in labels.split("|"):
        assert conversion(label, unit) == pytest.approx((scale, offset)), label


def test_what_cannot_be_converted():
    pairs = [("K", "m"), ("%", "degrees"), ("s/m", "m/s"), ("Beaufort", "m/s"), (None, "K"), ("kg m-2 s-1", "m")]
    assert [conversion(*pair) for pair in pairs] == [None] * len(pairs)


@pytest.mark.parametrize("label", ["km h-1", "kph", "mph", "kts", "Beaufort", "K"])
def test_no_label_of_a_cubes_wind_is_ignored(label):
    with pytest.raises(FotiaError, match=f"has the units {label}, but the profile expects m/s"):
        refuse_other_unit(label, firecube().daily["max_wind_speed"], "wind")
