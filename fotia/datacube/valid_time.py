"""A forecast belongs to the time that it is for, not to the time when it was made."""

import numpy as np
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.conversion import conversion
from fotia.datacube.layout import AXIS_NAMES, axis_name

_ISSUE_NAMES = ("forecast_reference_time", "reference_time", "init_time", "issue_time")
_LEAD_NAMES = ("step", "forecast_period", "lead_time", "leadtime", "prediction_timedelta")


def on_valid_time(dataset: xr.Dataset) -> xr.Dataset:
    """The dataset along the times that it is for, where its own time is when the forecast was made.

    Of several runs with several steps each, it keeps the step that is for the day after the run.
    """
    issued, valid = forecast_times(dataset)
    if valid is None:
        return dataset
    along = [axis for axis in valid.dims if valid.sizes[axis] > 1]
    if len(along) > 1:
        return on_valid_time(_next_day_step(dataset, issued, valid))
    if not along and issued is not None:
        # A time that was an axis stays one.
        along = [axis for axis in valid.dims if axis in issued.dims][:1]
    single = dict.fromkeys(set(valid.dims) - set(along), 0)
    other_times = [name for name in dataset.variables if str(name).lower() in (*AXIS_NAMES["time"], *_ISSUE_NAMES)]
    plain = dataset.isel(single).drop_vars([*other_times, *along, valid.name], errors="ignore")
    renamed = plain.rename_dims({axis: "time" for axis in along if axis != "time"})
    return renamed.assign_coords(time=valid.isel(single).values)


def forecast_times(dataset: xr.Dataset) -> tuple[xr.DataArray | None, xr.DataArray | None]:
    """When a forecast was made, and what it is for unless that is its time axis, as cfgrib or CF give them."""
    times = {str(name).lower(): dataset[name] for name, held in dataset.variables.items() if held.dtype.kind == "M"}
    standard = {array.attrs.get("standard_name"): array for array in times.values()}
    stated = [standard.get("forecast_reference_time"), *(times.get(name) for name in _ISSUE_NAMES)]
    issued = _first(*stated)
    valid = times.get("valid_time")
    if issued is not None:
        others = [array for array in (standard.get("time"), times.get("time")) if array is not None]
        valid = _first(valid, *(array for array in others if array.name != issued.name))
    elif valid is not None or "time" not in standard and _lead_name(dataset):
        issued = times.get("time")
    if valid is None and issued is not None and (name := _lead_name(dataset)):
        return issued, (issued + _lead(dataset[name])).rename("valid_time")
    if valid is None or valid.name in dataset.dims and valid.name == axis_name(dataset, "time"):
        return issued, None
    # A single time beside a series is left over from one of its parts.
    if issued is not None and issued.size > 1 and not set(issued.dims) <= set(valid.dims):
        return None, None
    return issued, valid


def _first(*arrays: xr.DataArray | None) -> xr.DataArray | None:
    return next((array for array in arrays if array is not None), None)


def _lead_name(dataset: xr.Dataset) -> str | None:
    return next((name for name in _LEAD_NAMES if name in dataset.variables), None)


def _lead(lead: xr.DataArray) -> xr.DataArray:
    if lead.dtype.kind == "m":
        return lead
    if factors := conversion(lead.attrs.get("units"), "s"):
        return lead.copy(data=(lead.values * factors[0]).astype("timedelta64[s]"))
    raise FotiaError(f"its {lead.name} has no units of time, so the day that it is for is not known")


def _next_day_step(dataset: xr.Dataset, issued: xr.DataArray | None, valid: xr.DataArray) -> xr.Dataset:
    if issued is not None and issued.ndim == 1 and len(steps := set(valid.dims) - set(issued.dims)) == 1:
        ahead = valid.dt.floor("D") - issued.dt.floor("D")
        is_next_day = (ahead == np.timedelta64(1, "D")).all(issued.dims).values
        if is_next_day.sum() == 1:
            return dataset.isel({steps.pop(): int(is_next_day.argmax())})
    raise FotiaError("it holds several forecast runs, and no single step for the day after each. Select one step")
