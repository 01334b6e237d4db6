"""Land-cover legends: which codes are classes, how they are grouped into shares, and which can burn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fotia.datacube import corine
from fotia.datacube.build.layers.settings import LandCoverMap

# In a map of class numbers, a code that the legend lacks. 0 is no data.
UNKNOWN = 255


@dataclass(frozen=True, eq=False)
class Legend:
    name: str
    groups: Mapping[str, Sequence[int]]
    # The groups that can burn, where a cell's class is to follow from their sum.
    susceptible: Sequence[str] = ()
    # Other codes for the same classes.
    aliases: Mapping[int, int] | None = None
    no_data: Sequence[int] = (0, 255)

    @property
    def codes(self) -> list[int]:
        """Class number n is the n-th of these."""
        return sorted(code for group in self.groups.values() for code in group)

    @property
    def susceptible_codes(self) -> list[int]:
        return sorted(code for name in self.susceptible for code in self.groups[name])

    def numbers_of(self, codes: Sequence[int]) -> list[int]:
        return [self.codes.index(code) + 1 for code in codes]

    def table(self) -> np.ndarray:
        """The class number of every code that 16 bits hold."""
        table = np.full(2**16, UNKNOWN, np.uint8)
        table[list(self.no_data)] = 0
        table[self.codes] = self.numbers_of(self.codes)
        for alias, code in (self.aliases or {}).items():
            table[alias] = table[code]
        return table


CORINE = Legend(
    "Corine",
    {name.replace(" ", "_"): codes for name, codes in corine.GROUPS.items()},
    aliases={code: number for number, code in enumerate(corine.THREE_DIGIT_CODES, 1)},
    # 48 to 50 and 990 to 999 are its own codes for no data and unclassified ground.
    no_data=(0, 48, 49, 50, 128, 255, 990, 995, 999),
)

WORLDCOVER = Legend(
    "WorldCover",
    {
        "trees": (10,),
        "shrubs": (20,),
        "grass": (30,),
        "crops": (40,),
        "built": (50,),
        "bare": (60,),
        "snow": (70,),
        "water": (80,),
        "wetland": (90,),
        "mangroves": (95,),
        "moss": (100,),
    },
    susceptible=("trees", "shrubs", "grass", "crops", "wetland", "moss"),
)


def legend_of(settings: LandCoverMap) -> Legend:
    if isinstance(settings.legend, str):
        return {"worldcover": WORLDCOVER, "corine": CORINE}[settings.legend]
    return Legend("the legend", settings.legend, settings.susceptible)
