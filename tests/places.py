from pathlib import Path

ROOT = Path(__file__).parents[1]
CONFIGS = ROOT / "configs"
FORMATS = ROOT / "tests" / "formats"
