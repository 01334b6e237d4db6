import geopandas as gpd
import numpy as np
import pytest
import shapely

from fotia.base.errors import FotiaError


def test_classes_by_district(build, tmp_path):
    boxes = [shapely.box(22.8, 37.8, 23, 38.4), shapely.box(23, 37.8, 23.2, 38.4)]
    gpd.GeoDataFrame({"name": ["ΑΓΙΑΣ", "ΠΟΡΟΥ"]}, geometry=boxes, crs=4326).to_file(tmp_path / "districts.geojson")
    table = "date,district,class\n2024-07-03,Αγιάς,3\n2024-07-03,ΠΟΡΟΥ,5\n2024-07-03,Atlantis,1\n2024-07-04,ΠΟΡΟΥ,2\n"
    (tmp_path / "risk.csv").write_text(table, encoding="utf-8")
    classes = {"official": {"files": "risk.csv", "districts": {"file": "districts.geojson", "field": "name"}}}
    cube = build(classes=classes)
    rows = [cube.read("official", day)[0, ::2] for day in cube.days]
    np.testing.assert_array_equal(rows, [[3, 5, np.nan], [np.nan, 2, np.nan]])
    assert cube.changes.unused["reason"].tolist() == ["no polygon has this name"]
    (tmp_path / "risk.csv").write_text(table + "2024-07-04,ΠΟΡΟΥ,4", encoding="utf-8")
    with pytest.raises(FotiaError, match="Row 6 .* second class"):
        build(classes=classes)
