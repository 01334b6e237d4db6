"""The model bundle: a folder with a file for each member, and one JSON file. It holds no code."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining
from fotia.base.files import read_versioned_json, write_json

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 2
DESCRIPTION_FILE = "model.json"


@dataclass(frozen=True)
class Bundle:
    """`model` is whatever decides the output besides the weights; `training` is how it came about."""

    path: Path
    # The name of each member's file.
    files: tuple[str, ...]
    model: dict[str, Any]
    training: dict[str, Any]
    hash: str

    @property
    def members(self) -> int:
        return len(self.files)

    def read(self, member: int) -> bytes:
        return (self.path / self.files[member]).read_bytes()

    def weights(self, member: int) -> dict[str, "Tensor"]:
        from safetensors.torch import load_file

        return load_file(self.path / self.files[member])


def weight_files(weights: Sequence[Mapping[str, "Tensor"]]) -> dict[str, bytes]:
    """A safetensors file for each member's state."""
    from safetensors.torch import save

    return {
        _weights_name(member): save({name: value.detach().cpu().contiguous().clone() for name, value in state.items()})
        for member, state in enumerate(weights)
    }


def write_bundle(
    folder: Path, kind: str, files: Mapping[str, bytes], model: dict[str, Any], training: dict[str, Any]
) -> None:
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    head = {"format_version": FORMAT_VERSION, "kind": kind, "members": len(files), "files": [*files]}
    content = {"hash": _hash(folder, files, model), "model": model, "training": training}
    write_json(folder / DESCRIPTION_FILE, head | content)


def open_bundle(path: Path, kind: str) -> Bundle:
    """Read the description, and check it and the members' files against the stored hash."""
    if not (path / DESCRIPTION_FILE).is_file():
        raise FotiaError(f"{path} is not a model: it has no {DESCRIPTION_FILE}.")
    with explaining(f"The model {path} is damaged", OSError, ValueError, KeyError, TypeError, RecursionError):
        stored = read_versioned_json(path / DESCRIPTION_FILE, FORMAT_VERSION)
        if stored["kind"] != kind:
            raise FotiaError(f"{path} is a {stored['kind']} model, and a {kind} model is needed.")
        limits.refuse_above(limits.MEMBERS, stored["members"], "members")
        # Version 1 had only networks, and did not list their files.
        files = tuple(stored.get("files") or map(_weights_name, range(stored["members"])))
        if len(files) != stored["members"] or any(Path(name).name != name for name in files):
            raise FotiaError(f"The model {path} is damaged: it does not list a file of its own for each member.")
        if _hash(path, files, stored["model"]) != stored["hash"]:
            raise FotiaError(f"The model {path} is damaged: its files do not match their hash.")
        return Bundle(path.absolute(), files, stored["model"], stored["training"], stored["hash"])


def _weights_name(member: int) -> str:
    return f"member-{member}.safetensors"


def _hash(folder: Path, files: Iterable[str], model: dict[str, Any]) -> str:
    state = hashlib.sha256(json.dumps(json.loads(json.dumps(model)), sort_keys=True).encode())
    for name in files:
        with (folder / name).open("rb") as file:
            state.update(hashlib.file_digest(file, "sha256").digest())
    return state.hexdigest()
