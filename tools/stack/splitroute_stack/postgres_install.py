"""Find PostgreSQL's server programs, or install them."""

import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import platformdirs

from splitroute_stack import conda
from splitroute_stack.cache import cache_dir

_VERSION_MIN = 14
_VERSION_TO_INSTALL = 17
_DEBIAN_INSTALLATIONS = Path("/usr/lib/postgresql")


def find_postgres(version: int | None, *, for_another_user: bool) -> Path:
    """Return the folder that holds `postgres` and `initdb`. An existing cluster needs its own major `version`."""
    for programs in _installed_folders():
        found = _major_version(programs)
        suits = found == version if version else found >= _VERSION_MIN
        if suits and (not for_another_user or _open_to_all(programs)):
            return programs
    version = version or _VERSION_TO_INSTALL
    parent = cache_dir()
    parent.mkdir(parents=True, exist_ok=True)
    if for_another_user and not _open_to_all(parent):
        parent = _system_cache()
    return conda.install(parent / f"postgresql-{version}", "PostgreSQL", f"postgresql {version}.*") / "bin"


def _installed_folders() -> list[Path]:
    on_path = [Path(program).resolve().parent] if (program := shutil.which("postgres")) else []
    folders = on_path + sorted(_DEBIAN_INSTALLATIONS.glob("*/bin"), reverse=True)
    return [folder for folder in folders if (folder / "initdb").exists()]


def _major_version(programs: Path) -> int:
    try:
        answer = subprocess.run([programs / "postgres", "--version"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    match = re.search(r"\(PostgreSQL\) (\d+)", answer.stdout)
    return int(match[1]) if match else 0


def _open_to_all(folder: Path) -> bool:
    folder = folder.resolve()
    return all(os.stat(step).st_mode & stat.S_IXOTH for step in (folder, *folder.parents))


def _system_cache() -> Path:
    # PostgreSQL finds its own files by their real path, so they must be where its user can walk to.
    folder = Path(platformdirs.site_cache_dir("splitroute"))
    if not folder.exists():
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    return folder
