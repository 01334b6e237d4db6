"""The model bundle: a folder with one safetensors file a member and one JSON file. It holds no code."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write, read_versioned_json, write_json

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
DESCRIPTION_FILE = "model.json"


@dataclass(frozen=True)
class Bundle:
    """`model` is whatever decides the output besides the weights; `training` is how it came about."""

    path: Path
    members: int
    model: dict[str, Any]
    training: dict[str, Any]
    hash: str

    def weights(self, member: int) -> dict[str, "Tensor"]:
        from safetensors.torch import load_file

        return load_file(_weights_file(self.path, member))


def save_bundle(
    path: Path,
    kind: str,
    weights: Sequence[Mapping[str, "Tensor"]],
    model: dict[str, Any],
    training: dict[str, Any],
) -> Bundle:
    from safetensors.torch import save

    with atomic_write(path) as draft:
        draft.mkdir()
        for member, state in enumerate(weights):
            tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in state.items()}
            _weights_file(draft, member).write_bytes(save(tensors))
        head = {"format_version": FORMAT_VERSION, "kind": kind, "members": len(weights)}
        content = {"hash": _hash(draft, len(weights), model), "model": model, "training": training}
        write_json(draft / DESCRIPTION_FILE, head | content)
    return open_bundle(path, kind)


def open_bundle(path: Path, kind: str) -> Bundle:
    """Read the description, and check it and the weights against the stored hash."""
    if not (path / DESCRIPTION_FILE).is_file():
        raise FotiaError(f"{path} is not a model: it has no {DESCRIPTION_FILE}.")
    with explaining(f"The model {path} is damaged", OSError, ValueError, KeyError, TypeError, RecursionError):
        stored = read_versioned_json(path / DESCRIPTION_FILE, FORMAT_VERSION)
        if stored["kind"] != kind:
            raise FotiaError(f"{path} is a {stored['kind']} model, and a {kind} model is needed.")
        limits.refuse_above(limits.MEMBERS, stored["members"], "members")
        if _hash(path, stored["members"], stored["model"]) != stored["hash"]:
            raise FotiaError(f"The model {path} is damaged: its files do not match their hash.")
        return Bundle(path.absolute(), stored["members"], stored["model"], stored["training"], stored["hash"])


def _weights_file(folder: Path, member: int) -> Path:
    return folder / f"member-{member}.safetensors"


def _hash(folder: Path, members: int, model: dict[str, Any]) -> str:
    state = hashlib.sha256(json.dumps(json.loads(json.dumps(model)), sort_keys=True).encode())
    for member in range(members):
        with _weights_file(folder, member).open("rb") as file:
            state.update(hashlib.file_digest(file, "sha256").digest())
    return state.hexdigest()
