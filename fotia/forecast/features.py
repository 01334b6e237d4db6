"""What a model is fed: its channels, their scaling, and the ranges it was trained on."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.base.settings import Settings
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import DayInputs, InputReader
from fotia.datacube.layer import Layer
from fotia.datacube.profile import DerivedFeature
from fotia.datacube.units import LayerSummary

# Weather records stay far inside these; a change of units does not.
_FAR_SPANS = 2
_FAR_FACTOR = 15
# For a layer that reaches zero, as rain and land-cover shares do, and so can be slight by nature.
_FAR_FACTOR_FROM_ZERO = 100
# Products name an input that leaves the training range by this much of its width, on this share of the mapped cells.
_UNSEEN_SPANS = 0.5
_UNSEEN_SHARE = 0.01


class Channel(Settings):
    """One input, with what the training years showed of it."""

    name: str
    meaning: str
    minimum: float
    maximum: float
    # Gaps take this value.
    mean: float
    # The smallest and largest mean absolute value of a layer.
    magnitudes: tuple[float, float]

    @classmethod
    def fitted(cls, name: str, meaning: str, summaries: Iterable[LayerSummary]) -> "Channel":
        seen = [summary for summary in summaries if summary.count]
        if not seen:
            log.warning("No training sample has a value of %s, so the model will ignore it", name)
            seen = [LayerSummary(1, 0, 0)]
        magnitudes = [summary.magnitude for summary in seen]
        return cls(
            name=name,
            meaning=meaning,
            minimum=min(summary.minimum for summary in seen),
            maximum=max(summary.maximum for summary in seen),
            mean=float(np.average([s.mean for s in seen], weights=[s.count for s in seen])),
            magnitudes=(min(magnitudes), max(magnitudes)),
        )

    def scale(self, values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Features from values, for samples and maps alike: the training range becomes 0..1, a gap its mean."""
        out = np.subtract(values, np.float32(self.minimum), out=out)
        np.copyto(out, np.float32(self.mean - self.minimum), where=np.isnan(out))
        # A network has learned nothing of a channel that never varied, so it must stay 0.
        out *= np.float32(1 / (self.maximum - self.minimum or np.inf))
        return out

    def refuse_other_units(self, layer: Layer, has_physical_range: bool) -> None:
        """Catch what a physical range cannot: a fraction for percent, or a variable that declares no range."""
        summary = layer.summary
        smallest, largest = self.magnitudes
        margin = _FAR_SPANS * (self.maximum - self.minimum)
        near = self.minimum - margin <= summary.mean <= self.maximum + margin
        far = not has_physical_range and margin > 0 and not near
        # Rain swings between nothing and a lot; only a variable of steady size is judged by its size.
        steady = largest < 8 * smallest and summary.maximum > summary.minimum
        peak = max(summary.maximum, -summary.minimum)
        factor = _FAR_FACTOR if summary.minimum > 0 else _FAR_FACTOR_FROM_ZERO
        if far or (steady and peak * factor < smallest):
            raise FotiaError(
                f"{layer.label} seems to be in other units than the model was trained on: it runs from "
                f"{summary.minimum:g} to {summary.maximum:g}, against {self.minimum:g} to {self.maximum:g}."
            )

    def note_if_unseen(self, layer: Layer, mask: np.ndarray) -> str | None:
        """Words for values far outside the training range, which may be a record or a wrongly labelled unit."""
        margin = _UNSEEN_SPANS * (self.maximum - self.minimum)
        low, high = self.minimum - margin, self.maximum + margin
        if margin == 0 or low <= layer.summary.minimum <= layer.summary.maximum <= high:
            return None
        values = layer.rows()[mask]
        unseen = values[(values < low) | (values > high)]
        if unseen.size < _UNSEEN_SHARE * values.size:
            return None
        farthest = unseen[np.abs(unseen - self.mean).argmax()]
        return (
            f"{layer.label} reaches {farthest:.3g}, far outside the {self.minimum:.3g} to {self.maximum:.3g} "
            "that the model was trained on; check its units."
        )


class Features(Settings):
    """The channels, daily then static, and the number of days that the network sees."""

    daily: list[Channel]
    static: list[Channel]
    history: int

    @property
    def channels(self) -> list[Channel]:
        return [*self.daily, *self.static]

    @property
    def layer_channels(self) -> list[Channel]:
        """The channel of each of a day's input layers."""
        return self.daily * self.history + self.static

    def require_in(self, cube: Cube) -> None:
        """Refuse a cube whose profile does not offer these features with the same meaning."""
        profile = cube.profile
        for channels, offered in ((self.daily, profile.daily_features), (self.static, profile.static_features)):
            if absent := [channel.name for channel in channels if channel.name not in offered]:
                raise FotiaError(
                    f"The model was trained on other features: the profile {profile.name!r} has no {listed(absent)}."
                )
            for channel in channels:
                if (meaning := offered[channel.name].meaning) != channel.meaning:
                    raise FotiaError(
                        f"The model was trained on {channel.name} {channel.meaning}, "
                        f"but the profile {profile.name!r} has it {meaning}."
                    )
        cube.require_features(channel.name for channel in self.channels)

    def read(self, reader: InputReader, day: date) -> DayInputs:
        """The day's inputs, checked against the training ranges."""
        inputs = reader.inputs(day, self.history, [c.name for c in self.daily], [c.name for c in self.static])
        mask = reader.cube.mask(day)
        unseen = {}
        for channel, layer in zip(self.layer_channels, inputs.layers, strict=True):
            feature = reader.features[channel.name]
            if layer is None or feature.classes or isinstance(feature, DerivedFeature):
                continue
            channel.refuse_other_units(layer, feature.valid is not None)
            if note := channel.note_if_unseen(layer, mask):
                unseen[channel.name] = note
        return replace(inputs, notes=[*inputs.notes, *unseen.values()])

    def window(
        self, inputs: DayInputs, rows: slice, shape: tuple[int, int], margin: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Daily (step, channel, y, x) and static (channel, y, x) features of these rows, `margin` cells larger
        on every side. Cells beyond the grid of this `shape` are gaps."""
        size = rows.stop - rows.start + 2 * margin, shape[1] + 2 * margin
        first = max(rows.start - margin, 0)
        end = min(rows.stop + margin, shape[0])
        top = first - (rows.start - margin)

        def fill(out: np.ndarray, channels: Sequence[Channel], layers: Sequence[Layer | None]) -> None:
            for plane, channel, layer in zip(out, channels, layers, strict=True):
                plane.fill(np.nan)
                if layer is not None:
                    plane[top : top + end - first, margin : margin + shape[1]] = layer.rows(slice(first, end))
                channel.scale(plane, out=plane)

        daily = np.empty((self.history, len(self.daily), *size), np.float32)
        static = np.empty((len(self.static), *size), np.float32)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, self.history + 1)) as threads:
            steps = zip(daily, inputs.daily, strict=True)
            jobs = [threads.submit(fill, out, self.daily, layers) for out, layers in steps]
            jobs.append(threads.submit(fill, static, self.static, inputs.static))
            for job in jobs:
                job.result()
        return daily, static
