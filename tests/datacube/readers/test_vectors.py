import json
import sqlite3
import zipfile
from contextlib import closing

import geopandas as gpd
import pytest
import shapely

from fotia.base.errors import FotiaError
from fotia.datacube.grid import firecube_grid
from fotia.datacube.readers.districts import Districts
from fotia.datacube.readers.rows import read_table
from fotia.datacube.readers.settings import Opening, Zones
from fotia.datacube.readers.vectors import SUFFIXES, read_shapes

WEST, EAST = shapely.box(20, 36, 23.8, 40), shapely.box(23.8, 36, 26, 40)


def named(**shapes):
    return gpd.GeoDataFrame({"name": list(shapes)}, geometry=list(shapes.values()), crs=4326)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_zipped_or_not(tmp_path, suffix):
    (tmp_path / "in").mkdir()
    named(Θήβα=WEST).to_crs(2100).to_file(tmp_path / "in" / f"a{suffix}", "GeoJSON" if suffix == ".json" else None)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("about.json", '{"licence": "open"}')
        for file in (tmp_path / "in").iterdir():
            archive.write(file, f"folder/{file.name.upper()}")
    for path in tmp_path / "in" / f"a{suffix}", tmp_path / "a.zip":
        shapes, columns = read_shapes(path, ["NAME"])
        assert columns["NAME"].tolist() == ["Θήβα"]
        assert shapes.to_crs(4326).total_bounds == pytest.approx(WEST.bounds)


@pytest.mark.parametrize(
    ("names", "encoding", "given"),
    [
        (["ΘΗΒΩΝ", "ΜΕΓΑΡΩΝ"], "cp1253", None),
        (["Drôme", "Hérault"], "cp1252", None),
        (["Θήβα", "Ρόδος"], "utf-8", None),
        (["Варна", "София"], "cp1251", "cp1251"),
    ],
)
def test_a_shapefile_that_states_no_encoding(tmp_path, names, encoding, given):
    named(**dict(zip(names, [WEST, EAST], strict=True))).to_file(tmp_path / "a.shp", encoding=encoding)
    (tmp_path / "a.cpg").unlink()
    assert read_shapes(tmp_path / "a.shp", ["name"], Opening(encoding=given))[1]["name"].tolist() == names


@pytest.mark.parametrize("suffix", [".shp", ".dbf", ".shx"])
def test_a_shapefile_that_is_cut_short(tmp_path, suffix):
    named(a=WEST, b=EAST, c=EAST).to_file(tmp_path / "a.shp")
    part = tmp_path / f"a{suffix}"
    part.write_bytes(part.read_bytes()[:-8])
    with pytest.raises(FotiaError, match=r"a\.shp"):
        read_shapes(tmp_path / "a.shp", ["name"])


def test_a_coordinate_system_that_names_a_file_is_refused(tmp_path):
    crs = f"+proj=longlat +ellps=intl +nadgrids={tmp_path / 'shift.gsb'}"
    named(a=WEST).set_crs(crs, allow_override=True).to_file(tmp_path / "a.gpkg")
    for read in read_shapes, lambda path, names: read_table(path, texts=names):
        with pytest.raises(FotiaError, match="coordinate system"):
            read(tmp_path / "a.gpkg", ["name"])


def test_a_shapefile_whose_table_names_its_code_page(tmp_path):
    named(Варна=WEST).to_file(tmp_path / "a.shp", encoding="cp1251")
    (tmp_path / "a.cpg").unlink()
    table = bytearray((tmp_path / "a.dbf").read_bytes())
    table[29] = 0xC9
    (tmp_path / "a.dbf").write_bytes(table)
    assert read_shapes(tmp_path / "a.shp", ["name"])[1]["name"].tolist() == ["Варна"]


def test_layers_are_joined_skipped_or_asked_for(tmp_path):
    path = tmp_path / "a.gpkg"
    grid = firecube_grid((20, 20))
    named(west=WEST).to_file(path, layer="west")
    named(east=EAST).to_crs(2100).to_file(path, layer="east")
    named(town=shapely.Point(23.8, 38.3)).to_file(path, layer="towns")
    assert Districts.read(Zones(file=path, field="name"), grid).names == ["west", "east"]
    with pytest.raises(FotiaError, match="west, east, towns. Name those to use with `layer`"):
        read_shapes(path, [])
    named(all=WEST | EAST).to_file(path, layer="country")
    with pytest.raises(FotiaError, match="overlap. Choose a `layer`"):
        Districts.read(Zones(file=path, field="name"), grid)
    assert Districts.read(Zones(file=path, field="name", layer="Country"), grid).names == ["all"]


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".csv", ".xlsx"])
def test_no_file_leads_to_another(tmp_path, suffix):
    other = tmp_path / "other.geojson"
    named(private=WEST).to_file(other)
    layer = f"<OGRVRTLayer name='other'><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>"
    pointer = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
    pipeline = {"type": "gdal_streamed_alg", "command_line": f"gdal vector pipeline ! read {other}"}
    path = tmp_path / f"a{suffix}"
    for content in pointer, f"fgb\3fgb\1{pointer}", json.dumps(pipeline):
        path.write_text(content)
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.write(path, path.name)
        for file in path, tmp_path / "a.zip":
            with pytest.raises(FotiaError):
                read_shapes(file, ["name"])
            with pytest.raises(FotiaError):
                read_table(file, texts=["name"])


def test_neither_a_coordinate_system_nor_a_virtual_table_names_a_file(tmp_path):
    linked = {"type": "link", "properties": {"href": str(tmp_path / "other.prj"), "type": "ogcwkt"}}
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "crs": linked, "features": []}))
    with pytest.raises(FotiaError, match="EPSG code"):
        read_shapes(tmp_path / "a.geojson", [])
    named(west=WEST).to_file(tmp_path / "a.gpkg")
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        statement = f"CREATE VIRTUAL TABLE v USING VirtualOGR('{tmp_path / 'a.geojson'}')"
        database.execute("INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, ?)", [statement])
    with pytest.raises(FotiaError, match="virtual table"):
        read_shapes(tmp_path / "a.gpkg", [])
