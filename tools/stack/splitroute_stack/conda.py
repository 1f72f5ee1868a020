"""Install a program from conda-forge, on a machine that has no conda.

The work is done by running this module as a child, which keeps rattler's threads and event loop out of the caller
and lets an interrupt end it at once.
"""

import asyncio
import os
import sys
from pathlib import Path

from splitroute_stack.cache import cache_dir, cached
from splitroute_stack.process import Process

_INSTALL_TIMEOUT_S = 3_600


def install(prefix: Path, title: str, spec: str, *, with_dependencies: bool = True) -> Path:
    """Return `prefix`, holding the package that `spec` names."""

    def fill(prefix: Path) -> None:
        downloads = cache_dir() / "conda"
        argv = [
            sys.executable,
            "-m",
            __name__,
            str(prefix),
            str(downloads),
            spec,
            "all" if with_dependencies else "one",
        ]
        Process("The installer", argv, log=prefix.with_name(f"{prefix.name}.log")).run(_INSTALL_TIMEOUT_S)
        prefix.chmod(0o755)

    return cached(prefix, f"Downloading {title} from conda-forge", fill)


async def _install(prefix: Path, downloads: Path, spec: str, *, with_dependencies: bool) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    if not with_dependencies:
        records = [record for record in records if rattler.MatchSpec(spec).matches(record)]
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    os.umask(0o022)  # PostgreSQL may be run by another user than the one who installs it.
    asyncio.run(_install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], with_dependencies=sys.argv[4] == "all"))
    os._exit(0)  # rattler's threads can abort an interpreter that is shutting down, after the work is done.
