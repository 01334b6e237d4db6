"""What a downloaded GRIB file really holds."""

from collections import Counter
from datetime import datetime
from pathlib import Path

import eccodes

from fotia.feeds.transfer import BrokenTransfer


def fields_by_time(path: Path) -> Counter[datetime]:
    """How many different fields are valid at each time. A file that is cut or is no GRIB is removed."""
    fields = set()
    try:
        with path.open("rb") as file:
            while (message := eccodes.codes_grib_new_from_file(file)) is not None:
                keys = "validityDate", "validityTime", "paramId"
                fields.add(tuple(eccodes.codes_get(message, key, int) for key in keys))
                eccodes.codes_release(message)
        if not fields:
            raise eccodes.CodesInternalError("it holds no message")
    except eccodes.CodesInternalError as error:
        path.unlink()
        raise BrokenTransfer(f"What arrived as {path.name} is not whole GRIB: {error}") from None
    return Counter(datetime.strptime(f"{day}{time:04}", "%Y%m%d%H%M") for day, time, _ in fields)
