import sys

from tests.support.claude_code import PLUGIN

sys.path.append(str(PLUGIN / "scripts"))
