"""Install conda packages: `python -m memseek.local.download PREFIX PRESENT SPEC...`.

It installs nothing if the folder PRESENT has the newest release of each SPEC.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rattler import Gateway, VirtualPackage, install, solve

CHANNEL = "conda-forge"


async def download(prefix: Path, present: Path, specs: list[str]) -> None:
    # Beside the prefix, so that files are linked into place and nothing else stays behind.
    with TemporaryDirectory(dir=prefix.parent) as scratch:
        packages = await solve(
            [CHANNEL],
            specs,
            gateway=Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        named = [package for package in packages if package.name.normalized in {s.split()[0] for s in specs}]
        if all(any(present.glob(f"conda-meta/{p.name.normalized}-{p.version}-*.json")) for p in named):
            return
        await install(
            packages, prefix, cache_dir=Path(scratch, "packages"), show_progress=sys.stderr.isatty()
        )


if __name__ == "__main__":
    try:
        asyncio.run(download(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # rattler's errors share no base class
        print(error)
        sys.exit(1)
