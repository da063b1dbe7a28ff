"""Safe writing: a file appears whole or not at all, and never in place of an input."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_path(path: FilePath) -> Iterator[str]:
    """Yield a temporary path of the same file name, which replaces ``path`` if the block succeeds."""
    require_output(path)
    target = Path(path).expanduser().resolve()  # a symbolic link is written through
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as folder:
        temporary = os.path.join(folder, Path(path).name)
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        os.replace(temporary, target)


def require_output(path: FilePath, suffixes: Collection[str] = (), inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a path that cannot be written, has none of the suffixes, or is one of the inputs."""
    target = Path(path).expanduser().resolve()
    if suffixes and not Path(path).name.lower().endswith(tuple(suffixes)):
        raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(suffixes)}")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {target.parent} does not exist")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise PermissionError(f"cannot write {path}: permission denied")
    for source in (Path(source).expanduser() for source in inputs):
        if target.exists() and source.exists() and target.samefile(source):
            raise ValueError(f"cannot write {path}: it is an input of this command; choose another name")
