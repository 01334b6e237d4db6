"""Files that belong together, written all or none."""

import filecmp
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write, exclusive


@contextmanager
def claimed(paths: Sequence[Path], overwrite: bool) -> Iterator[Callable[..., None]]:
    """Refuse before any work if the first path is taken; then give a function that writes each its bytes.

    The first file goes first and appears last, so that where it exists the others are of the same run. Those that a
    killed run left without it are no obstacle to the same run again.
    """

    def write(*contents: bytes | Iterable[bytes]) -> None:
        with ExitStack() as drafts:
            for path, content in zip(paths, contents, strict=True):
                draft = drafts.enter_context(atomic_write(path))
                with draft.open("wb") as file:
                    file.writelines([content] if isinstance(content, bytes) else content)
                if path.exists() and not overwrite and not filecmp.cmp(path, draft, shallow=False):
                    raise _taken(path)
            if len(paths) > 1:
                paths[0].unlink(missing_ok=True)

    with ExitStack() as lock:
        with explaining(f"Cannot write {paths[0]}", OSError):
            lock.enter_context(exclusive(paths[0]))
        if paths[0].exists() and not overwrite:
            raise _taken(paths[0])
        yield write


def _taken(path: Path) -> FotiaError:
    return FotiaError(f"{path} already exists. Choose another name, or give --overwrite.")
