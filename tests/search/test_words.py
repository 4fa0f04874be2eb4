"""Words as people write them. No worker runs here, so there are no vectors."""

import random
import unicodedata

import pytest

OTHERS = ["The printer on floor two is jammed", "Lunch is at noon", "明日は東京で雨が降ります"]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("来週の予算会議は大阪で行います", "予算"),
        ("来週の予算会議は大阪で行います", "大阪 会議"),
        ("我的猫喜欢吃鱼", "猫"),
        ("ประชุมงบประมาณสัปดาห์หน้า", "งบประมาณ"),
        ("예산 회의는 부산에서 합니다", "부산"),
        ("新しいiPhoneを買った", "iphone"),
        ("मुझे हिन्दी पसंद है", "हिन्दी"),
        ("Backup/restore drills run on Fridays", "restore"),
        ("Backup/restore drills run on Fridays", "which weekday do our restore drills happen"),
        ("Meet at the Café Größe", "cafe grosse"),
        ("Meet at the cafe", "CAFÉ"),
        (unicodedata.normalize("NFD", "Zoë moved to Łódź"), "lodz"),
        ("Встреча в МОСКВЕ", "москве"),
        ("ΟΔΟΣ Ερμού", "οδός"),
        ("Flew to İstanbul", "istanbul"),
        ("Ｆｕｌｌ width ﬁle", "file"),
        ("Maya’s report", "maya's"),
        ("Ask O'Brien", "obrien"),
        ("Send an e-mail", "email"),
        ("Call getUserName first", "user name"),
        ("Call getUserName first", "get_user_name"),
        ("XMLParser failed", "xml parser"),
        ("Empty the s3Bucket", "bucket"),
        ("Take 500mg daily", "500 mg"),
        ("E11000 duplicate key", "11000"),
        ("It cost $1,200,000", "1200000"),
        ("Will is my brother", "who is Will"),
        ("Ines keeps 🐝", "🐝"),
        ("She was running late", "runs"),
        ("We saw The Who live", "the who"),
        ("Upgrade the kubernetes cluster", "kuberntes"),
        ("Rotate the authentication keys", "authenticaton"),
        ("Rotate the authentication keys", "uathentication"),
    ],
)
def test_finds_only_the_record_that_has_the_words(memory, text, query):
    memory.write(text, *OTHERS)
    assert memory.find(query) == [text]


@pytest.mark.parametrize(
    ("text", "decoy", "query"),
    [
        *(
            ("OPS-4172: ERR_TLS_0x51 in src/net/pool.py", "OPS-4173: ERR_TLS_0x52 in src/pool/net.py", query)
            for query in ("OPS-4172", "ops4172", "ERR_TLS_0x51", "pool.py", "src/net")
        ),
        ("The engine is written in C++", "Written in C", "C++"),
        ("The engine is written in C#", "Written in C++", "c#"),
        ("Never run git push -f on main", "Run git push", "git push -f"),
        ("Pinned to version 1.5 today", "Version 5.1", "1.5"),
        ("Host 10.0.3.7 is down", "Host 10.0.7.3", "10.0.3.7"),
    ],
)
def test_an_identifier_beats_its_near_miss(memory, text, decoy, query):
    memory.write(text, decoy)
    assert memory.find(query)[0] == text


def test_a_number_is_never_corrected(memory):
    memory.write("Invoice 4172993 is paid")
    assert memory.find("4172994") == []


def test_no_query_is_a_syntax_error(memory):
    memory.write("Lunch is at noon")
    pieces = [
        *"'\"\\()[]{}|&!*:-+#?^$.%_/ \n",
        "the",
        "may",
        "in",
        "31",
        "0000",
        "2023",
        "99999999999",
        "年",
        "é",
        "\u0301",
    ]
    chance = random.Random(1)
    for _ in range(400):
        query = "".join(chance.choice(pieces) + chance.choice(["", " "]) for _ in range(chance.randrange(8)))
        assert memory.find(query) in ([], ["Lunch is at noon"])
        assert memory.find(f"{query} lunch") == ["Lunch is at noon"]
    assert memory.find(None) == []


def test_the_last_word_of_a_huge_page_is_found_with_its_passage(memory):
    memory.write(" ".join(f"w{number:06}" for number in range(380_000)) + " quokka", "A short note")
    (hit,) = memory.hits("quokka")
    assert hit["passage"].endswith("w379999 quokka")
    assert len(hit["passage"]) <= 1000


def test_changing_the_language_stems_stored_records_again(publish, catalog, new_memory):
    memory = new_memory(publish(catalog))
    memory.write("Die alten Häuser")
    assert memory.find("Haus") == []
    memory.workspace.publish(catalog + "search: {language: german}\n")
    assert memory.find("Haus") == ["Die alten Häuser"]
