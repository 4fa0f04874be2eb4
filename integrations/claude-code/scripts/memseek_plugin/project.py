"""Whose memory a folder belongs to. Every clone and worktree of a repository gets the same answer."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from memseek_plugin.files import digest
from memseek_plugin.settings import setting

PROJECT_FILE = ".memseek-project.json"


class Project(NamedTuple):
    entity: str
    skill_entity: str


def find_project(folder: Path) -> Project:
    folder = folder.resolve()
    found = _git(folder, "rev-parse", "--show-toplevel", "--git-common-dir").splitlines()
    checkout = root = folder
    origin = ""
    if found:
        checkout, common = Path(found[0]), (folder / found[1]).resolve()
        # Worktrees share the git folder of the checkout that they were made from.
        root = common.parent if common.name == ".git" else common
        origin = _git(folder, "config", "--get", "remote.origin.url")
    identity = _identity(origin, root)
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", identity.rpartition("/")[2]).strip("-.")[:48] or "project"
    chosen = _read_project_file(checkout / PROJECT_FILE) or _read_project_file(root / PROJECT_FILE)
    entity = setting("MEMSEEK_ENTITY", chosen.get("entity", f"project:{name}:{digest(identity)}"))
    skill_entity = setting("MEMSEEK_SKILL_ENTITY", chosen.get("skill_entity", f"skill:{entity}:coding"))
    return Project(entity, skill_entity)


def _identity(origin: str, root: Path) -> str:
    if scp := re.fullmatch(r"([^/:]+):(?!//)/?(.*)", origin):
        origin = f"ssh://{scp[1]}/{scp[2]}"
    if "://" not in origin:
        # No origin, or one on this disk, which a relative path would not tell apart from others.
        return str((root / origin).resolve())
    url = urlsplit(origin)
    host = url.netloc.rpartition("@")[2].lower()
    return f"{url.scheme}://{host}{url.path.rstrip('/').removesuffix('.git')}"


def _git(folder: Path, *arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    done = subprocess.run(
        ["git", "-C", str(folder), *arguments], capture_output=True, text=True, errors="surrogateescape"
    )
    return done.stdout.strip() if done.returncode == 0 else ""


def _read_project_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    try:
        chosen = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(chosen, dict) or not all(
        name in Project._fields and isinstance(value, str) and value for name, value in chosen.items()
    ):
        raise ValueError(f"{path} must be an object with only the strings `entity` and `skill_entity`")
    return chosen
