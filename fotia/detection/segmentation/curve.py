"""The learning curve: how a network does on its training tiles and on a fold that it never trains on."""

from pathlib import Path

import pandas as pd
import torch
from matplotlib.figure import Figure

from fotia.base.spreadsheet import write_csv
from fotia.detection.masks.mask import FIRE
from fotia.detection.masks.outputs import save_figure
from fotia.detection.segmentation.batches import Batches
from fotia.detection.segmentation.losses import pixel_loss

# The same batches at every point, so that only the network moves the curve.
_VALIDATION_BATCHES = 8
_TRAINING_COLOUR = "#808080"
_VALIDATION_COLOUR = "#c8501e"


def validate(network: torch.nn.Module, batches: Batches, device: torch.device) -> dict[str, float]:
    """The mean loss, and the F1 in percent at a probability of a half."""
    loss = 0.0
    hits = errors = 0
    network.eval()
    with torch.no_grad():
        for number in range(_VALIDATION_BATCHES):
            image, label = (tensor.to(device) for tensor in batches[number, 0])
            logits = network(image)
            loss += pixel_loss(logits, label, batches.recipe.loss).item() / _VALIDATION_BATCHES
            found = logits > 0
            hits += int((found & (label == FIRE)).sum())
            errors += int(torch.where(found, label == 0, label == FIRE).sum())
    network.train()
    return {"validation_loss": loss, "validation_f1": 200 * hits / max(2 * hits + errors, 1)}


def write_curve(points: list[dict[str, float]], held_out: str | None, folder: Path) -> None:
    """`held_out` names the fold that was validated on, if any was."""
    curve = pd.DataFrame(points)
    write_csv(folder / "curve.csv", curve)
    panels = 2 if held_out else 1
    figure = Figure((4.6 * panels, 3.4), layout="constrained")
    axes = figure.subplots(1, panels, squeeze=False)[0]
    axes[0].plot(curve["step"], curve["loss"], ".-", color=_TRAINING_COLOUR, label="training")
    axes[0].set(ylabel="Loss", yscale="log")
    if held_out:
        style = {"color": _VALIDATION_COLOUR, "label": held_out}
        axes[0].plot(curve["step"], curve["validation_loss"], ".-", **style)
        axes[1].plot(curve["step"], curve["validation_f1"], ".-", clip_on=False, **style)
        axes[1].set(ylabel=f"F1 on {held_out}, %", ylim=(0, 100))
    axes[0].legend(frameon=False)
    for panel in axes:
        panel.set_xlabel("Step")
        panel.spines[["top", "right"]].set_visible(False)
    save_figure(figure, folder / "curve.png")
