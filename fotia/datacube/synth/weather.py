"""Synthetic weather on a coarse grid: seasons, heat waves, fronts with rain, and the drought they leave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from fotia.base.days import days_between, runs_of
from fotia.datacube.fwi import Codes, fwi_step
from fotia.datacube.synth.fields import smooth_noise

# Cells between weather values, about ERA5-Land's spacing.
SPACING = 10
_SPIN_UP_DAYS = 40


@dataclass(frozen=True)
class Weather:
    """At sea level. Temperature is the day's highest in °C, humidity its lowest as a fraction, rain in mm."""

    day: date
    summer: float
    temperature: np.ndarray
    humidity: np.ndarray
    wind: np.ndarray
    wind_direction: np.ndarray
    rain: np.ndarray
    pressure: np.ndarray
    cloud: np.ndarray
    # How hot and rainless the last days were, near 0 on an ordinary summer day.
    dryness: np.ndarray
    soil: np.ndarray
    fwi: np.ndarray


def weather_of(days: Sequence[date], shape: tuple[int, int], seed: int) -> Iterator[Weather]:
    coarse = shape[0] // SPACING + 2, shape[1] // SPACING + 2
    for run in runs_of(days):
        yield from (weather for weather in _run(run[0], run[-1], coarse, seed) if weather.day >= run[0])


def _run(first: date, last: date, shape: tuple[int, int], seed: int) -> Iterator[Weather]:
    anomalies = np.zeros((4, *shape), np.float32)
    memory = np.array([0.8, 0.45, 0.5, 0.6], np.float32)[:, None, None]
    dryness = np.zeros(shape, np.float32)
    soil = np.full(shape, 0.4, np.float32)
    codes = Codes()
    for day in days_between(first - timedelta(_SPIN_UP_DAYS), last):
        random = np.random.default_rng([seed, 1, day.toordinal()])
        news = np.array([0.6 * random.normal() + 0.8 * smooth_noise(random, shape, 7) for _ in memory], np.float32)
        anomalies = memory * anomalies + np.sqrt(1 - memory**2) * news
        heat, front, breeze, veer = anomalies
        summer = float(np.cos(2 * np.pi * (day.timetuple().tm_yday - 210) / 365))
        cloud = front - 0.3 * heat - 0.5 * summer
        rain = np.minimum(9 * np.maximum(cloud - 0.6, 0) ** 1.5, 120)
        temperature = 22 + 10 * summer + 2.8 * heat - 1.2 * np.maximum(cloud, 0)
        humidity = (0.46 - 0.08 * summer - 0.05 * heat + 0.08 * cloud).clip(0.06, 0.98)
        wind = np.minimum(3 * np.exp(0.4 * breeze), 19)
        dryness = 0.7 * dryness + 0.3 * ((temperature - 31) / 2.5 - np.minimum(rain, 8))
        soil = (soil + rain / 120 - soil * (0.016 + 0.012 * summer)).clip(0.01, 0.99)
        today = fwi_step(temperature - 2, 100 * humidity + 3, 3.6 * wind, rain, codes, day.month)
        codes = today.codes
        pressure = 101400 - 350 * front
        direction = (20 + 70 * veer) % 360
        yield Weather(
            day, summer, temperature, humidity, wind, direction, rain, pressure, cloud, dryness, soil, today.fwi
        )
