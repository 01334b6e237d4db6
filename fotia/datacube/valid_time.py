"""A forecast belongs to the time that it is for, not to the time when it was made."""

import numpy as np
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.conversion import conversion
from fotia.datacube.layout import AXIS_NAMES, axis_name

_ISSUE_NAMES = ("forecast_reference_time", "reference_time", "init_time", "issue_time", "time")


def on_valid_time(dataset: xr.Dataset) -> xr.Dataset:
    """The dataset along the times that it is for, where its own time is when the forecast was made.

    Of several runs with several steps each, it keeps the step that is for the day after the run.
    """
    issued, valid = forecast_times(dataset)
    if valid is None:
        return dataset
    several = [axis for axis in valid.dims if valid.sizes[axis] > 1]
    if len(several) > 1:
        return on_valid_time(_next_day_step(dataset, issued, valid))
    if not several:
        # A time that was an axis stays one.
        several = [axis for axis in valid.dims if issued is not None and axis in issued.dims][:1]
    single = dict.fromkeys(set(valid.dims) - set(several), 0)
    stamps = valid.isel(single).variable
    stale = [name for name in dataset.variables if str(name).lower() in AXIS_NAMES["time"]]
    dropped = [*stale, *several, *(array.name for array in (issued, valid) if array is not None)]
    plain = dataset.isel(single).drop_vars(dropped, errors="ignore")
    if not several:
        return plain.assign_coords(time=stamps.values)
    return (plain if several == ["time"] else plain.rename_dims({several[0]: "time"})).assign_coords(time=stamps.values)


def forecast_times(dataset: xr.Dataset) -> tuple[xr.DataArray | None, xr.DataArray | None]:
    """When a forecast was made and what it is for, as cfgrib or CF give them. The second is None if its axis is it."""
    arrays = {
        str(name).lower(): dataset[name] for name in dataset.variables if dataset.variables[name].dtype.kind == "M"
    }
    standard = {array.attrs.get("standard_name"): array for array in arrays.values()}
    issued = standard.get("forecast_reference_time")
    if issued is None:
        issued = next((arrays[name] for name in _ISSUE_NAMES if name in arrays), None)
    valid = arrays.get("valid_time")
    if valid is None and issued is not None and "time" in standard and standard["time"].name != issued.name:
        valid = standard["time"]
    if valid is None and "time" in arrays and issued is not None and arrays["time"].name != issued.name:
        valid = arrays["time"]
    if valid is None and issued is not None and (lead := _lead(dataset)) is not None:
        return issued, (issued + lead).rename("valid_time")
    if valid is None or valid.name in dataset.dims and valid.name == axis_name(dataset, "time"):
        return issued, None
    return issued, valid


def _lead(dataset: xr.Dataset) -> xr.DataArray | None:
    for name in ("step", "forecast_period", "lead_time", "leadtime", "prediction_timedelta"):
        if name in dataset.variables:
            lead = dataset[name]
            if lead.dtype.kind == "m":
                return lead
            if factors := conversion(lead.attrs.get("units"), "s"):
                return lead.copy(data=(lead.values * factors[0]).astype("timedelta64[s]"))
            raise FotiaError(f"its {name} has no units of time, so the day that it is for is not known")
    return None


def _next_day_step(dataset: xr.Dataset, issued: xr.DataArray | None, valid: xr.DataArray) -> xr.Dataset:
    if issued is not None and issued.ndim == 1 and len(steps := set(valid.dims) - set(issued.dims)) == 1:
        ahead = valid.dt.floor("D") - issued.dt.floor("D")
        is_next_day = (ahead == np.timedelta64(1, "D")).all(issued.dims).values
        if is_next_day.sum() == 1:
            return dataset.isel({steps.pop(): int(is_next_day.argmax())})
    raise FotiaError("it holds several forecast runs, and no single step for the day after each. Select one step")
