"""Networks that classify the patch around a pixel."""

from fotia.forecast.networks.description import describe, rebuild
from fotia.forecast.networks.layers import ChannelNorm, ConvLSTM, Network
from fotia.forecast.networks.paper import NAMES, build_network

__all__ = ["NAMES", "ChannelNorm", "ConvLSTM", "Network", "build_network", "describe", "rebuild"]
