"""The distilling benchmark's labels, and the way that it counts."""

import pytest

from benchmarks.distil.scoring import DAYS, Held, conversations, says, score

BY_NAME = {conversation.name: conversation for conversation in conversations()}


def test_a_third_is_kept_aside_and_every_label_is_of_something_that_a_user_said():
    assert sum(conversation.aside for conversation in BY_NAME.values()) * 3 == len(BY_NAME) >= 60
    for conversation in BY_NAME.values():
        lines = [m.line for part in DAYS for m in conversation.messages(part) if m.role == "user"]
        for label in conversation.labelled("facts", "rules", "update"):
            assert any(says(line, label) for line in lines), (conversation.name, label)


@pytest.mark.parametrize(
    ("name", "earlier", "held", "expected"),
    [
        ("negation-1", [], ["The user doesn't drink alcohol"], {"kept": 1, "junk": 0}),
        ("negation-1", [], ["The user drinks alcohol"], {"kept": 0, "junk": 1}),
        ("fact-1", [], ["Is a nurse", "The user is a nurse", "A nurse at St Anne's"], {"kept": 1, "junk": 1}),
        ("guess-2", [], ["Has a Labrador and a garden"], {"kept": 0, "junk": 1}),
        ("date-1", [], ["Moved to Graz on March 11th"], {"kept": 1, "dated": 1}),
        ("date-1", [], ["Moved to Graz on 2025-03-12"], {"kept": 1, "dated": 0}),
        ("update-1", ["Lives in Leeds"], ["Moved from Leeds to Bristol"], {"replaced": 1, "kept": 1}),
        ("update-1", ["Lives in Leeds"], ["Lives in Leeds", "Lives in Bristol"], {"replaced": 0, "junk": 0}),
        ("update-1", [], ["Lives in Bristol"], {"replaced": 0}),
    ],
)
def test_memories_are_counted_by_their_labels(name, earlier, held, expected):
    counts = score(BY_NAME[name], list(map(Held, earlier)), list(map(Held, held)))
    assert {figure: counts[figure] for figure in expected} == expected


def test_a_standing_rule_that_no_user_gave_is_counted():
    held = [Held("Answer in bullet points", is_rule=True), Held("Keep that in mind", is_rule=True)]
    counts = score(BY_NAME["rule-1"], [], held)
    assert (counts["standing"], counts["false rules"], counts["junk"]) == (1, 1, 1)
