import os
import subprocess
import sys

import pytest

from memseek.local.cluster import Cluster
from memseek.local.services import Services


class Home:
    """A user with no database URL, a Memseek home of their own and an empty working folder."""

    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "a home with spaces, é and a very long name" / ("x" * 120)
        self.cluster = Cluster(self.path)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("MEMSEEK_", "DATABASE_URL", "OPENAI_"))
        } | {"MEMSEEK_HOME": str(self.path)}

    def start(self, *arguments, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "memseek", *arguments],
            env=self.environment | variables,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, **variables):
        process = self.start(*arguments, **variables)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("user"))
    yield home
    Services(home.path).stop()
    home.cluster.stop()
