"""The seven segmentation networks. Each maps (patch, band, row, column) to the logit of fire at every pixel.

Weights start at random, and nothing is downloaded, unless a pretrained encoder is asked for.
"""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fotia.base.errors import FotiaError, explaining, listed
from fotia.base.progress import log
from fotia.detection.settings import Design

# About one pixel in fifty burns. Starting there spares the first steps from learning only that fire is rare.
_PRIOR_LOGIT = -4.0


def require_extra() -> None:
    if missing := [
        name for name in ("segmentation_models_pytorch", "torchvision", "transformers") if not find_spec(name)
    ]:
        raise FotiaError(f"The networks need {listed(missing)}. Install fotia with its extra: fotia[detection].")


def build_network(design: Design, pretrained: bool = False) -> nn.Module:
    """Only with `pretrained` are the weights of the design's encoder fetched; a stored model has its own."""
    require_extra()
    bands = len(design.bands)
    full = design.size == "full"
    if not design.encoder:
        return _PixelLogits(_BUILDERS[design.network](bands, full, None))
    name = design.encoder.removeprefix("timm/")
    problems = RuntimeError, ValueError, TypeError, AssertionError, LookupError, AttributeError
    with explaining(f"{design.network} cannot be built on the encoder {design.encoder}", *problems):
        network = _PixelLogits(_BUILDERS[design.network](bands, full, name))
        if pretrained:
            # Find now, and not after the download, whether the parts fit together.
            with torch.no_grad():
                network.eval()(torch.zeros(1, bands, design.tile, design.tile))
            _load_encoder(network, name, bands)
    return network.train()


def _load_encoder(network: nn.Module, name: str, bands: int) -> None:
    """timm spreads the weights for red, green and blue over any other number of bands."""
    import timm

    # The module that timm made, wherever the network's library keeps it.
    encoder = next(module for module in network.modules() if hasattr(module, "feature_info"))
    log.info("Fetching timm/%s from the Hugging Face hub, unless it is cached", name)
    with explaining(f"Cannot fetch timm/{name}", Exception):
        weights = timm.create_model(name, pretrained=True, features_only=True, in_chans=bands).state_dict()
    encoder.load_state_dict({key: weights[key] for key in encoder.state_dict()})


class _PixelLogits(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> Tensor:
        logits = self.network(image.contiguous(memory_format=torch.channels_last))
        if logits.shape[2:] != image.shape[2:]:
            logits = functional.interpolate(logits, image.shape[2:], mode="bilinear")
        return logits[:, 0] + _PRIOR_LOGIT


class _UNet(nn.Module):
    """Built from the library's blocks, since its ready-made UNet has no skip connection at full resolution."""

    def __init__(self, bands: int, widths: Sequence[int]) -> None:
        from segmentation_models_pytorch.decoders.unet.decoder import UnetCenterBlock, UnetDecoderBlock

        super().__init__()
        self.down = nn.ModuleList(UnetCenterBlock(given, made) for given, made in pairwise([bands, *widths]))
        self.up = nn.ModuleList(UnetDecoderBlock(given, made, made) for given, made in pairwise(widths[::-1]))
        self.head = nn.Conv2d(widths[0], 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for stage in self.down:
            skips.append(stage(functional.max_pool2d(skips[-1], 2) if skips else image))
        features = skips.pop()
        for stage, skip in zip(self.up, reversed(skips), strict=True):
            features = stage(features, *skip.shape[2:], skip)
        return self.head(features)


class _EncoderUNet(nn.Module):
    """An encoder halves its input at once, so a stem of its own gives the skip connection at full resolution."""

    def __init__(self, bands: int, widths: Sequence[int], encoder: str) -> None:
        from segmentation_models_pytorch.decoders.unet.decoder import UnetCenterBlock, UnetDecoderBlock
        from segmentation_models_pytorch.encoders import get_encoder

        super().__init__()
        self.stem = UnetCenterBlock(bands, widths[-1])
        self.encoder = get_encoder(f"tu-{encoder}", bands)
        # From the deepest stage up. The encoder's first is its input.
        stages = list(reversed(self.encoder.out_channels[1:]))
        skips = [*stages[1:], widths[-1]]
        self.up = nn.ModuleList(map(UnetDecoderBlock, [stages[0], *widths], skips, widths))
        self.head = nn.Conv2d(widths[-1], 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        skips = [self.stem(image), *self.encoder(image)[1:]]
        features = skips.pop()
        for stage, skip in zip(self.up, reversed(skips), strict=True):
            features = stage(features, *skip.shape[2:], skip)
        return self.head(features)


class _Fcn(nn.Module):
    def __init__(self, bands: int, full: bool, encoder: str | None) -> None:
        from segmentation_models_pytorch.encoders import get_encoder
        from torchvision.models.segmentation.fcn import FCNHead

        super().__init__()
        self.encoder = get_encoder(_backbone(full, encoder), bands, weights=None, output_stride=8)
        self.head = FCNHead(self.encoder.out_channels[-1], 1)

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.encoder(image)[-1])


class _SegFormer(nn.Module):
    def __init__(self, bands: int, full: bool) -> None:
        from transformers import SegformerConfig, SegformerForSemanticSegmentation

        super().__init__()
        mit_b2 = {"hidden_sizes": [64, 128, 320, 512], "depths": [3, 4, 6, 3], "decoder_hidden_size": 256}
        tiny = {"hidden_sizes": [16, 32, 40, 64], "depths": [1, 1, 1, 1], "decoder_hidden_size": 32}
        config = SegformerConfig(num_channels=bands, num_labels=1, **(mit_b2 if full else tiny))
        self.model = SegformerForSemanticSegmentation(config)

    def forward(self, image: Tensor) -> Tensor:
        return self.model(pixel_values=image).logits


class _Mask2Former(nn.Module):
    """Its queries are summed into a score per pixel, as for semantic segmentation, so that every loss applies."""

    def __init__(self, bands: int, full: bool, encoder: str | None) -> None:
        from transformers import Mask2FormerConfig, Mask2FormerForUniversalSegmentation, SwinConfig, TimmBackboneConfig

        super().__init__()
        # The defaults are Swin-T and the published head.
        tiny_swin = {
            "embed_dim": 16,
            "depths": [1] * 4,
            "num_heads": [1, 2, 2, 4],
            "window_size": 2,
            "drop_path_rate": 0.0,
        }
        stages = [f"stage{number}" for number in range(1, 5)]
        backbone: Any = SwinConfig(num_channels=bands, out_features=stages, **({} if full else tiny_swin))
        if encoder:
            backbone = TimmBackboneConfig(backbone=encoder, num_channels=bands, out_indices=[-4, -3, -2, -1])
        widths = ["feature_size", "mask_feature_size", "hidden_dim", "encoder_feedforward_dim", "dim_feedforward"]
        tiny = dict.fromkeys(widths, 32) | {
            "encoder_layers": 1,
            "decoder_layers": 2,
            "num_attention_heads": 2,
            "num_queries": 8,
        }
        config = Mask2FormerConfig(backbone_config=backbone, num_labels=2, **({} if full else tiny))
        self.model = Mask2FormerForUniversalSegmentation(config)

    def forward(self, image: Tensor) -> Tensor:
        output = self.model(pixel_values=image)
        # The last class is "no object".
        classes = output.class_queries_logits.softmax(-1)[..., :-1]
        scores = torch.einsum("nqc,nqhw->nchw", classes, output.masks_queries_logits.sigmoid()).add(1e-8).log()
        return scores[:, 1:] - scores[:, :1]


def _backbone(full: bool, encoder: str | None) -> str:
    if encoder:
        return f"tu-{encoder}"
    return "resnet50" if full else "tu-test_resnet"


def _unet(bands: int, full: bool, encoder: str | None) -> nn.Module:
    if encoder:
        return _EncoderUNet(bands, (256, 128, 64, 32, 32) if full else (32, 32, 16, 16, 8), encoder)
    return _UNet(bands, (64, 128, 256, 512, 1024) if full else (8, 16, 32))


def _pspnet(bands: int, full: bool, encoder: str | None) -> nn.Module:
    from segmentation_models_pytorch import PSPNet

    width = 512 if full else 32
    # The library's default stops after two of the four stages; the published network dilates the last two.
    return PSPNet(
        _backbone(full, encoder), None, encoder_depth=5, psp_out_channels=width, in_channels=bands, output_stride=8
    )


def _upernet(bands: int, full: bool, encoder: str | None) -> nn.Module:
    from segmentation_models_pytorch import UPerNet

    return UPerNet(
        _backbone(full, encoder), encoder_weights=None, decoder_channels=512 if full else 32, in_channels=bands
    )


def _deeplab(bands: int, full: bool, encoder: str | None) -> nn.Module:
    from segmentation_models_pytorch import DeepLabV3Plus

    return DeepLabV3Plus(
        _backbone(full, encoder), encoder_weights=None, decoder_channels=256 if full else 32, in_channels=bands
    )


def _segformer(bands: int, full: bool, encoder: str | None) -> nn.Module:
    if not encoder:
        return _SegFormer(bands, full)
    from segmentation_models_pytorch import Segformer

    width = 256 if full else 32
    return Segformer(f"tu-{encoder}", encoder_weights=None, decoder_segmentation_channels=width, in_channels=bands)


_BUILDERS: dict[str, Callable[[int, bool, str | None], nn.Module]] = {
    "unet": _unet,
    "fcn": _Fcn,
    "pspnet": _pspnet,
    "upernet": _upernet,
    "deeplabv3+": _deeplab,
    "segformer": _segformer,
    "mask2former": _Mask2Former,
}
