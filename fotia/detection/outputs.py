"""Files that belong together, written all or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import exclusive, whole


@contextmanager
def claimed(paths: Sequence[Path], overwrite: bool) -> Iterator[Callable[..., None]]:
    """Refuse before any work if the paths are taken; then give a function that writes each its bytes.

    The first file appears last, so that where it exists the others do.
    """

    def write(*contents: bytes) -> None:
        with ExitStack() as drafts:
            for path, content in zip(paths, contents, strict=True):
                draft = drafts.enter_context(whole(path))
                with explaining(f"Cannot write {path}", OSError):
                    draft.write_bytes(content)

    with exclusive(paths[0]):
        for path in paths:
            if path.exists() and not overwrite:
                raise FotiaError(f"{path} already exists. Choose another name, or give --overwrite.")
        yield write
