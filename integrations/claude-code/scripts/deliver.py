"""Sends a project's spool to the server: `deliver.py SPOOL_FOLDER`. Hooks start it and do not wait."""

import sys
from pathlib import Path

from memseek_plugin.server import Server
from memseek_plugin.spool import Spool

TIMEOUT_SECONDS = 5

if __name__ == "__main__":
    Spool(Path(sys.argv[1])).deliver(Server(TIMEOUT_SECONDS))
