"""Settings for the paper's study. Its recipe and its days are those of `train`, `evaluate` and `ensemble`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from fotia.base import limits
from fotia.base.settings import ConfigPath, OneOrMany, Settings


class StudySettings(Settings):
    networks: Annotated[list[str], OneOrMany, Field(min_length=1)] = [
        "basic-cnn",
        "deeper-cnn-1",
        "deeper-cnn-2",
        "convlstm",
    ]
    ensemble_network: str = "convlstm"
    # With one member there is no ensemble study.
    members: Annotated[int, Field(ge=1, le=limits.MEMBERS)] = 7
    out: ConfigPath = Path("study")
