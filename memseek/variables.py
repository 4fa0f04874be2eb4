"""The environment and `.env`, kept apart: the file in the current folder may be another program's."""

import functools
import io
import os
import zlib
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values

from memseek.errors import MemseekError

# Names the variables that were put into the environment from `.env`, so that no child takes them for exported.
_LENT = "MEMSEEK_LENT_VARIABLES"


class Variables:
    def __init__(self) -> None:
        try:
            self.dotenv = _parsed(Path(".env").read_text("utf-8-sig"))
        except (FileNotFoundError, IsADirectoryError):
            self.dotenv = {}
        except (OSError, ValueError) as error:
            raise MemseekError("settings", f".env cannot be read as UTF-8 text: {error}") from error

    def exported(self, name: str) -> str | None:
        return None if name in _lent() else os.environ.get(name) or None

    def only_in_dotenv(self) -> dict[str, str]:
        """A variable that is exported hides the file's, even if it is empty."""
        lent = _lent()
        return {name: value for name, value in self.dotenv.items() if name not in os.environ or name in lent}

    def get(self, name: str) -> str | None:
        return self.exported(name) or self.only_in_dotenv().get(name)

    def ours(self) -> dict[str, str]:
        """What `.env` holds under names that no other program uses."""
        return {
            name: value
            for name, value in self.only_in_dotenv().items()
            if name.startswith("MEMSEEK_") or name == "LLM_FAKE"
        }


def lend(variables: Mapping[str, str]) -> None:
    """Put variables of `.env` where a library that reads only the environment finds them."""
    if any(os.environ.get(name) != value for name, value in variables.items()):
        marks = {*os.environ.get(_LENT, "").split(), *map(_mark, variables.items())}
        os.environ.update({_LENT: " ".join(sorted(marks)), **variables})


def _lent() -> set[str]:
    """One that has been given another value since is no longer the file's."""
    marks = os.environ.get(_LENT, "").split()
    names = (mark.partition(":")[0] for mark in marks)
    return {name for name in names if _mark((name, os.environ.get(name, ""))) in marks}


def _mark(variable: tuple[str, str]) -> str:
    return f"{variable[0]}:{zlib.crc32(os.fsencode(variable[1])):x}"


# So that a line which cannot be parsed is complained of once.
@functools.lru_cache(1)
def _parsed(text: str) -> dict[str, str]:
    return {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}
