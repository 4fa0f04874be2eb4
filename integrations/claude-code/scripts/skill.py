"""What the status and feedback skills run.

Claude Code gives the plugin's key to hooks only, so this works from what the hooks have left on disk.
"""

from __future__ import annotations

import argparse
import sys
import uuid
from pathlib import Path

from memseek_plugin.masking import mask
from memseek_plugin.session import Session
from memseek_plugin.settings import state_folder
from memseek_plugin.spool import Spool

FEEDBACK_KINDS = ["thumbs_up", "thumbs_down", "correction", "task_success", "task_failure"]


def status(session: Session, spool: Spool) -> str:
    lines = [
        f"Server: {session.state['url']}",
        f"Connection: {session.state.get('problem') or 'working'}",
        f"Entity: {session.state['entity']}",
        f"Capture mode: {session.state['capture_mode']}",
        f"Spool: {len(spool.waiting())} waiting, {len(spool.refused())} refused, in {spool.folder}",
    ]
    if problem := spool.last_problem():
        lines.append(f"Last failed delivery: {problem}")
    return "\n".join(lines)


def feedback(session: Session, spool: Spool, kind: str, comment: str) -> str:
    if "use_id" not in session.state:
        sys.exit("This session has no recorded memory brief to give feedback on.")
    body = {"kind": kind, "source": "end_user", "dedupe_key": f"claude:feedback:{uuid.uuid4()}"}
    if comment:
        body["expected" if kind == "correction" else "comment"] = mask(comment)
    spool.add(f"/artifact-uses/{session.state['use_id']}/feedback", body)
    return f"Queued {kind} for brief {session.state['use_id']}. It is sent when this turn ends."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the plugin's data folder")
    parser.add_argument("--session", required=True)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("status")
    commands.add_parser("feedback", help="reads the comment from standard input").add_argument(
        "kind", choices=FEEDBACK_KINDS
    )
    arguments = parser.parse_args()
    folder = state_folder(arguments.data)
    session = Session(folder, arguments.session)
    if not session.state:
        sys.exit("No Memseek hook has run in this session. Check the plugin's settings and start a new one.")
    spool = Spool.of(folder, session.state["entity"])
    if arguments.command == "status":
        print(status(session, spool))
    else:
        print(feedback(session, spool, arguments.kind, sys.stdin.read().strip()))


if __name__ == "__main__":
    main()
