"""The engine's folders are layers. PostgreSQL would not notice a call upward, as functions are installed unchecked."""

import re

from memseek import resources

ENGINE = resources.SQL / "workspace"
PROSE = re.compile(r"--[^\n]*|^comment on .*?';$", re.DOTALL | re.MULTILINE)


def test_a_folder_calls_only_itself_and_those_before_it():
    code = {path.relative_to(ENGINE): PROSE.sub("", path.read_text()) for path in ENGINE.rglob("*.sql")}
    homes = {
        name: path for path, text in code.items() for name in re.findall(r"or replace function (\w+)", text)
    }
    calls = [
        (path, name)
        for path, text in code.items()
        for name in re.findall(r"(?<![\w.])(\w+)\(", text)
        if name in homes
    ]
    assert len(calls) > len(homes) > 100
    assert [f"{path} calls {name}" for path, name in calls if homes[name].parts[0] > path.parts[0]] == []
