"""Files that belong together, written all or none."""

import filecmp
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fotia.base.errors import explaining
from fotia.base.files import atomic_write, exclusive
from fotia.base.ownership import require_own

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def claimed(paths: Sequence[Path], overwrite: bool) -> Iterator[Callable[..., None]]:
    """Refuse before any work if the first path is taken; then give a function that writes each its content.

    The first file goes first and appears last, so that where it exists the others are of the same run. Those that a
    killed run left without it are no obstacle to the same run again.
    """

    def write(*contents: bytes | Iterable[bytes] | Callable[[Path], None]) -> None:
        with ExitStack() as drafts:
            for path, content in zip(paths, contents, strict=True):
                draft = drafts.enter_context(atomic_write(path))
                if callable(content):
                    content(draft)
                else:
                    with draft.open("wb") as file:
                        file.writelines([content] if isinstance(content, bytes) else content)
                require_own(path, partial(_unless_same, draft), overwrite=overwrite)
            if len(paths) > 1:
                paths[0].unlink(missing_ok=True)

    with ExitStack() as lock:
        with explaining(f"Cannot write {paths[0]}", OSError):
            lock.enter_context(exclusive(paths[0]))
        require_own(paths[0], overwrite=overwrite)
        yield write


def _unless_same(draft: Path, path: Path) -> str | None:
    return None if filecmp.cmp(path, draft, shallow=False) else "already exists"


def save_figure(figure: "Figure", path: Path) -> None:
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=120)
