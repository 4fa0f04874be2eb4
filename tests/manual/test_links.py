"""What the manual points to exists: pages, headings, commands and their options."""

import re

import pytest
from typer.main import get_command

from memseek.cli.main import app
from tests.support.manual import FENCE, PAGES, ROOT, blocks, name_of

INDEX = ROOT / "docs/README.md"
LINKING = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "integrations/claude-code/README.md"]


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    """Each link's file and anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    found = re.findall(r"""(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)""", text)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKING, ids=name_of)
def test_links_lead_somewhere(page):
    broken = [
        f"{name_of(path)}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    listed = {path for path, _ in links(INDEX)}
    assert [name_of(page) for page in PAGES[1:] if page not in {INDEX, *listed}] == []


def test_commands_and_their_options_exist():
    program, unknown = get_command(app), []
    for page in PAGES:
        shell = [block.code for block in blocks(page) if block.language == "sh"]
        code = "\n".join([*re.findall(r"`([^`\n]*)`", prose(page)), *shell])
        for line in re.findall(r"(?<!from )\bmemseek ([a-z][^\n#|)&]*)", code):
            command, words = program, line.split()
            while words and words[0] in getattr(command, "commands", {}):
                command = command.commands[words.pop(0)]
            options = {"--help"} | {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
            if command is program or set(re.findall(r"--[a-z-]+", line)) - options:
                unknown.append(f"{name_of(page)}: memseek {line}")
    assert unknown == []
