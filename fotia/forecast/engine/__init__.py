"""Maps from patch networks: arrays in, arrays out, with the work of overlapping patches shared."""

from fotia.forecast.engine.devices import describe_device, has_bfloat16, resolve_device
from fotia.forecast.engine.prediction import Prediction, predict

__all__ = ["Prediction", "describe_device", "has_bfloat16", "predict", "resolve_device"]
