"""Settings for the paper's study. Its recipe and its days are those of `train`, `evaluate` and `ensemble`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from fotia.base import limits
from fotia.base.settings import ConfigPath, OneOrMany, Settings


class StudySettings(Settings):
    networks: Annotated[list[str], OneOrMany] = Field(
        ["basic-cnn", "deeper-cnn-1", "deeper-cnn-2", "convlstm"],
        min_length=1,
        description="A network to compare; may be repeated.",
    )
    ensemble_network: str = Field("convlstm", description="The network whose ensemble is studied.")
    members: int = Field(7, ge=1, le=limits.MEMBERS, description="Of the ensemble; 1 leaves it out.")
    out: ConfigPath = Field(Path("study"), description="The folder to write to.")
