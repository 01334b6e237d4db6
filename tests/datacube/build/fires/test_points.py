import numpy as np
import pandas as pd
import pytest

from fotia.base.errors import FotiaError
from fotia.datacube.build.fires.points import points_layer
from fotia.datacube.build.fires.settings import Points
from fotia.datacube.build.settings import GridSettings
from fotia.datacube.build.target_grid import target_grid

FRANCE = target_grid(GridSettings(crs="EPSG:4326", resolution=0.1, bounds=(1.6, 41.3, 9.6, 45.4)))


def test_points_are_counted_or_summed(tmp_path):
    path = tmp_path / "places.csv"
    path.write_text("longitude;latitude;people\n1,65;45,35;1 200\n1,66;45,36;34\n1,75;45,35;\n50;50;9\n")
    assert points_layer(Points(files=path), FRANCE)[0, :3].tolist() == [2, 1, 0]
    assert points_layer(Points(files=path, sum="people"), FRANCE).sum() == 1234
    # At 45.35°N a tenth of a degree is 11.114 km by 7.837 km.
    assert points_layer(Points(files=path, sum="people", per_km2=True), FRANCE)[0, 0] == pytest.approx(14.168, rel=3e-3)
    with pytest.raises(FotiaError, match="swapped"):
        points_layer(Points(files=path, lon="latitude", lat="longitude"), FRANCE)
    path.write_text("lon,lat,people\n1.65,45.35,12\n1.66,4")
    with pytest.raises(FotiaError, match="breaks off"):
        points_layer(Points(files=path), FRANCE)


def test_a_point_on_an_edge_is_in_the_cell_to_its_east_or_south(tmp_path):
    corners = [f"{1.6 + column / 10:.1f},{45.4 - row / 10:.1f}\n" for row, column in np.ndindex(FRANCE.shape)]
    (tmp_path / "corners.csv").write_text("lon,lat\n" + "".join(corners))
    assert (points_layer(Points(files=tmp_path / "corners.csv"), FRANCE) == 1).all()


def test_frances_land_and_people(shared_data):
    communes = points_layer(Points(files=shared_data / "france" / "communes.csv.gz"), FRANCE)
    assert communes.sum() == 3529
    # Twelve centres lie on a cell's edge.
    assert np.count_nonzero(communes) == 925
    path = shared_data / "france" / "places.csv.gz"
    places = pd.read_csv(path).query("1.6 <= longitude < 9.6 and 41.3 < latitude <= 45.4")
    assert points_layer(Points(files=path, sum="population"), FRANCE).sum() == pytest.approx(
        places.population.sum(), 1e-3
    )
