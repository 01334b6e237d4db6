import io
import json
import shutil
import tarfile
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.synthetic_landsat import PRODUCT, mtl_text, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.detector import detect
from fotia.detection.landsat.mtl import parse_mtl
from tests.detection.scenes import burning, write_product

MTL = mtl_text()


def edit_mtl(product, old, new):
    assert old in MTL
    (product / f"{PRODUCT}_MTL.txt").write_text(MTL.replace(old, new))


def pack(product, path, inside="."):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as tar:
        tar.add(product, inside)
    return path


@pytest.mark.parametrize(
    ("name", "day", "sun"),
    [
        ("LC08_L1TP_090084_20160121_20170405_01_T1", "2016-01-21", 55.486483),
        ("LC08_L1GT_089074_20220506_20220512_02_T2", "2022-05-06", 43.24426868),
        ("LC09_L1TP_112081_20220209_20220209_02_T1.tar", "2022-02-09", 54.14346217),
    ],
)
def test_real_products_have_fill_and_no_fire(shared_data, name, day, sun):
    for rule in ("schroeder", "murphy", "kumar-roy"):
        mask = detect(shared_data / "landsat" / "products" / name, rule)
        assert (mask.acquisition_date, mask.sun_elevation) == (day, sun)
        assert not (mask == 1).any()
        assert 0.25 < (mask == 255).mean() < 0.45


def test_the_three_forms_of_a_real_mtl_agree(shared_data):
    files = sorted((shared_data / "landsat" / "products").glob("*_02_T2/*_MTL.*"))
    first, second, third = (parse_mtl(file.read_bytes(), file.name) for file in files)
    assert first == second == third
    assert first.scaling == [(2e-5, -0.1)] * 7


@pytest.mark.parametrize(("name", "cause"), [("*L2SP*", "Level-2"), ("*_02_T1_MTL.txt", "Bands are missing")])
def test_real_mtls_that_are_refused(shared_data, name, cause):
    with pytest.raises(FotiaError, match=cause):
        detect(min((shared_data / "landsat" / "products").glob(name)))


def test_every_form_of_a_product_gives_one_mask(product, tmp_path):
    expected = detect(product, "vote")
    assert (expected == 1).any()
    lower = shutil.copytree(product, tmp_path / "lower, with spaces")
    for file in list(lower.iterdir()):
        file.rename(file.with_name(file.name.lower()))
    forms = [pack(product, tmp_path / "a, b.tar"), pack(product, tmp_path / "a.tar.gz", "inner"), lower]
    for form in (*forms, product / f"{PRODUCT}_MTL.txt"):
        assert detect(form, "vote").identical(expected)


def test_a_product_needs_only_the_bands_of_its_rule(product):
    expected = detect(product, "murphy")
    for file in [*product.glob("*_B[1-4].TIF"), *product.glob("*QA*")]:
        file.unlink()
    assert detect(product, "murphy").equals(expected)
    with pytest.raises(FotiaError, match="missing .*: B2, B3, B4"):
        detect(product, "kumar-roy")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"L1TP"', '"L2SR"', "Level-2"),
        ("LANDSAT_8", "LANDSAT_7", "only Landsat 8 and 9"),
        ("SUN_ELEVATION = 60.0", "SUN_ELEVATION = -31.5", "night scene"),
        ("SUN_ELEVATION = 60.0", "", "does not state its sun elevation"),
        ("SUN_ELEVATION = 60.0", "SUN_ELEVATION = nan", "SUN_ELEVATION is 'nan'"),
        ("REFLECTANCE_ADD_BAND_7 = -0.100000", "", "no REFLECTANCE_ADD_BAND_7"),
        ("END_GROUP = LANDSAT_METADATA_FILE", "", "cut off"),
        (f"{PRODUCT}_B7.TIF", f"../product/{PRODUCT}_B7.TIF", "missing .*: B7"),
    ],
)
def test_a_bad_mtl_is_refused(product, old, new, cause):
    edit_mtl(product, old, new)
    with pytest.raises(FotiaError, match=cause):
        detect(product, "murphy")


def test_a_night_scene_stays_refused_under_a_given_sun(product):
    edit_mtl(product, "= 60.0", "= -5")
    with pytest.raises(FotiaError, match="night scene"):
        detect(product, sun_elevation=40)


def test_an_mtl_saved_on_windows_reads_the_same():
    saved = parse_mtl(b"\xef\xbb\xbf" + MTL.replace("\n", " \r\n\r\n").encode(), "MTL.TXT")
    assert saved == parse_mtl(MTL.encode(), "MTL.txt")
    assert saved.day == date(2021, 8, 5)


def _as_xml_and_json():
    groups = {}
    for line in MTL.splitlines()[1:-2]:
        key, value = line.replace('"', "").strip().split(" = ")
        if key == "GROUP":
            group = groups[value] = {}
        elif key != "END_GROUP":
            group[key] = value
    inner = {name: "".join(f"<{k}>{v}</{k}>" for k, v in group.items()) for name, group in groups.items()}
    xml = '<?xml version="1.0" encoding="UTF-8"?><F>' + "".join(f"<{k}>{v}</{k}>" for k, v in inner.items()) + "</F>"
    return {"xml": xml, "json": json.dumps({"F": groups})}


FORMS = {"txt": MTL} | _as_xml_and_json()
SCRAPS = st.binary(max_size=6) | st.sampled_from(
    [b"\nGROUP = X\n", b"=", b"nan", b"1e999", b"[", b"null", b"&x;", b"9"]
)


@settings(max_examples=400)
@given(st.sampled_from(sorted(FORMS)), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 60), SCRAPS), max_size=3))
def test_a_mangled_mtl_is_sound_or_refused(form, edits):
    content = FORMS[form].encode()
    for place, length, scrap in edits:
        start = int(place * len(content))
        content = content[:start] + scrap + content[start + length :]
    try:
        metadata = parse_mtl(content, f"MTL.{form}")
    except FotiaError as error:
        assert edits and f"MTL.{form}" in str(error)
    else:
        assert np.isfinite(metadata.scaling).all()
        assert metadata.sun_elevation is None or abs(metadata.sun_elevation) <= 90


@pytest.mark.parametrize("content", [b"[" * 100_000, b"[]", b'{"a": 1}', b'{"a": {"b": null}}', b""])
def test_json_of_another_shape_is_refused(content):
    with pytest.raises(FotiaError, match="Cannot read the MTL"):
        parse_mtl(content, "MTL.json")


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
def test_a_cut_off_archive_is_refused(product, tmp_path, name):
    archive = pack(product, tmp_path / name)
    archive.write_bytes(archive.read_bytes()[:40_000])
    with pytest.raises(FotiaError, match=f"Cannot (read|unpack) .*{name}"):
        detect(archive)


def test_an_archive_writes_nothing_outside_its_folder(product, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as tar:
        tar.add(product, ".")
        for name in ("../../escaped_B1.TIF", str(tmp_path / "escaped_B2.TIF")):
            tar.addfile(tarfile.TarInfo(name), io.BytesIO())
    assert detect(tmp_path / "a.tar.gz").equals(detect(product))
    assert not list(tmp_path.rglob("escaped*"))


def test_an_archive_that_claims_to_be_huge_is_refused_at_once(tmp_path):
    entry = tarfile.TarInfo("x_B1.TIF")
    entry.size = 8_500_000_000
    (tmp_path / "a.tgz").write_bytes(entry.tobuf())
    with pytest.raises(FotiaError, match="Too many bytes in the archive"):
        detect(tmp_path / "a.tgz")


def test_bad_band_files_are_named(product, tmp_path):
    band = product / f"{PRODUCT}_B7.TIF"
    other = write_raster(tmp_path / "other.tif", burning()[6])
    source = f"<SimpleSource><SourceFilename>{other}</SourceFilename></SimpleSource>"
    pointer = (
        f'<VRTDataset rasterXSize="90" rasterYSize="80"><VRTRasterBand band="1">{source}</VRTRasterBand></VRTDataset>'
    )
    contents = {
        "B7.TIF.* damaged or cut off": band.read_bytes()[:5000],
        "B7.TIF is a virtual raster": pointer.encode(),
        "B7.TIF is not on the same grid": write_raster(other, np.ones((5, 5), np.uint16)).read_bytes(),
        "B7.TIF holds float32": write_raster(other, np.ones((80, 90), np.float32)).read_bytes(),
    }
    for cause, content in contents.items():
        band.write_bytes(content)
        with pytest.raises(FotiaError, match=cause):
            detect(product)


def test_what_is_not_one_scene_is_refused(product, tmp_path):
    two = write_product(tmp_path / "two", burning())
    (two / "LC09_OTHER_MTL.txt").write_text(MTL)
    level_2 = write_raster(tmp_path / f"{PRODUCT.replace('L1TP', 'L2SP')}.tif", burning())
    causes = {
        tmp_path / "absent": "does not exist",
        tmp_path: "holds no MTL",
        two: "several products",
        product / f"{PRODUCT}_B7.TIF": "a patch has ten",
        level_2: "Level-2",
    }
    for path, cause in causes.items():
        with pytest.raises(FotiaError, match=cause):
            detect(path)
