"""From files to a checked catalog."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from memseek.catalog.checks import check
from memseek.catalog.checks.tables import take_shapes
from memseek.catalog.defaults import complete
from memseek.catalog.errors import CatalogError, Place, shown, suggestion
from memseek.catalog.layout import gather
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.packages import Package
from memseek.catalog.models.tables import SHAPES_FILE
from memseek.catalog.untrusted import confine
from memseek.catalog.validation import validated
from memseek.resources import CATALOGS, bundled_catalogs
from memseek.settings import Settings

MAX_FILES = 256
MAX_FILE_BYTES = 512 * 1024
MAX_TOTAL_BYTES = 4 * 1024 * 1024
_SUFFIXES = (".yaml", ".yml")


def load_catalog(source: str | Path) -> Catalog:
    """Read the operator's own catalog: a bundled name, a folder or one file."""
    return parse_catalog(read_files(source), trusted=True)


def read_files(source: str | Path) -> dict[str, str]:
    """The YAML text of a bundled name, a folder or one file, by relative path."""
    bundled = bundled_catalogs()
    # `./gbrain` is the user's folder; `gbrain` is ours wherever the command is run.
    root = CATALOGS / source if source in bundled else Path(source).expanduser()
    if root.is_file():
        return {root.name if root.suffix.lower() in _SUFFIXES else f"{root.name}.yaml": _read(root)}
    if not root.is_dir():
        message = (
            f"{shown(str(source))} is no file, folder or bundled catalog{suggestion(str(source), bundled)}"
        )
        raise CatalogError("not_found", message, Place())
    files: dict[str, str] = {}
    for path in root.rglob("*"):
        relative = path.relative_to(root)
        hidden = any(part.startswith(".") for part in relative.parts)
        if path.suffix.lower() in _SUFFIXES and not hidden and not path.is_dir():
            files[relative.as_posix()] = _read(path)
            _check_count(files)
    return dict(sorted(files.items()))


def _read(path: Path) -> str:
    try:
        _check_size(path.stat().st_size, str(path))
        data = path.read_bytes()
    except OSError as error:
        raise CatalogError("not_found", f"cannot be read: {error.strerror}", Place(str(path))) from None
    try:
        return data.decode(
            "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        place = Place(str(path), data.count(b"\n", 0, error.start) + 1)
        raise CatalogError("yaml", "is not UTF-8; save the file with that encoding", place) from None


def parse_catalog(
    files: Mapping[str, str], *, trusted: bool, package: str | None = None, vetted: bool = False
) -> Catalog:
    """Check a catalog given as YAML text by path.

    `trusted` says that it is the operator's, and so may hold SQL and say where model calls go.
    `package` (name@version) picks among the packages in the files, or names a catalog that has none.
    `vetted` says that an earlier publish took it, so that no check added since stops an upgrade or a restore.
    """
    written_files = {path: text for path, text in files.items() if path != SHAPES_FILE}
    _check_limits(written_files if trusted else files)
    document = gather(written_files)
    packages = [validated(Package, written) for written in document.pop("packages", [])]
    catalog = validated(Catalog, document)
    catalog.package = _choose_package(packages, package)
    catalog._files = dict(files)
    catalog._vetted = vetted
    if not catalog.collections:
        place = Place(next(iter(files)) if len(files) == 1 else "")
        raise CatalogError("schema", "a catalog needs at least one collection, under `collections:`", place)
    if not trusted:
        confine(catalog, Settings().upload_providers.replace(",", " ").split())
    if SHAPES_FILE in files:
        take_shapes(catalog, files[SHAPES_FILE])
    complete(catalog)
    check(catalog)
    if not vetted:
        catalog.models.embedding.check_pooling()
    return catalog


def _check_count(files: Mapping[str, str]) -> None:
    if len(files) > MAX_FILES:
        raise CatalogError("budget", f"a catalog has at most {MAX_FILES} files", Place())


def _check_size(size: int, path: str) -> None:
    if size > MAX_FILE_BYTES:
        raise CatalogError("budget", f"a catalog file has at most {MAX_FILE_BYTES // 1024} KiB", Place(path))


def _check_limits(files: Mapping[str, str]) -> None:
    _check_count(files)
    total = 0
    for path, text in files.items():
        pure = PurePosixPath(path)
        plain = path.isprintable() and len(path) <= 255 and not re.search(r"^/|\\|(^|/)\.\.?/", path)
        if not plain or pure.suffix.lower() not in _SUFFIXES:
            raise CatalogError("schema", f"{shown(path)} is not a relative path to a .yaml file", Place())
        size = len(text.encode(errors="replace"))
        _check_size(size, path)
        total += size
    if total > MAX_TOTAL_BYTES:
        raise CatalogError("budget", f"a catalog has at most {MAX_TOTAL_BYTES // 2**20} MiB", Place())


def _choose_package(packages: list[Package], wanted: str | None) -> Package:
    if not packages:
        return validated(
            Package, dict(zip(("name", "version"), wanted.split("@", 1), strict=False)) if wanted else {}
        )
    chosen = [package for package in packages if wanted in (None, package.name, package.reference)]
    names = [package.reference for package in packages]
    if not chosen:
        message = f"the files hold no package {shown(wanted)}{suggestion(str(wanted), names)}"
        raise CatalogError("package_reference", message, Place())
    if len({package.name for package in chosen}) > 1:
        chosen[-1].fail("package_reference", f"several packages ({', '.join(names)}): keep one, or name one")
    return max(chosen, key=lambda package: [int(part) for part in re.findall(r"\d+", package.version)[:3]])
