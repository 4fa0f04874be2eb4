"""What Claude Code runs at each event: `hook.py EVENT`, with the event's JSON on standard input."""

import json
import sys

from memseek_plugin.hooks import handle

if __name__ == "__main__":
    try:
        given = sys.stdin.buffer.read().decode(errors="replace")
        output = handle(sys.argv[1], json.loads(given)) if given.strip() else None
    except Exception as error:  # Any other exit code would disturb the user; 2 would erase their prompt.
        output = {"systemMessage": f"Memseek: {error}"}
    if output:
        print(json.dumps(output))
