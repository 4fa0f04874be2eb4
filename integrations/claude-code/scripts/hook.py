"""What Claude Code runs at each event: `hook.py EVENT`, with the event's JSON on standard input."""

import json
import sys

if __name__ == "__main__":
    try:
        # Here, so that a Python that cannot load the plugin is reported like any other failure.
        from memseek_plugin.hooks import handle

        given = sys.stdin.buffer.read().decode(errors="replace")
        output = handle(sys.argv[1], json.loads(given)) if given.strip() else None
    except Exception as error:  # Any other exit code would disturb the user; 2 would erase their prompt.
        output = {"systemMessage": f"Memseek: {error}"}
    if output:
        print(json.dumps(output))
