import sys
import threading
import unicodedata

import psycopg
import pytest

from tests.support.chat import think

CATALOG = """
collections:
  notes: {mode: mixed}
  claims: {}
derivations:
  - name: claim
    sources: {new: {collections: [notes]}}
    tasks:
      - id: found
        use: llm
        with:
          prompt: "{{new.rendered}}"
          output_schema: {type: object, required: [records], properties: {records: {type: array}}}
    emit: {collection: claims}
"""


@pytest.fixture(scope="module")
def ws(publish):
    return publish(CATALOG)


def write(ws, entity, *texts):
    return ws.ingest(*({"collection": "notes", "entity": entity, "text": text} for text in texts))


def find(ws, query, *entities):
    hits = ws.client.search(query=query, scope={"entities": entities}, mode="text", include=["text"])["hits"]
    return {hit["text"] for hit in hits}


@pytest.mark.parametrize("language", [None, "german"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("закладка", "закладкой"),
        ("ёлки", "Елка"),
        ("άνθρωπος", "ανθρώπων"),
        ("أحمد", "احمد"),
        ("مدرسة", "المدرسة"),
        ("مدرسة", "مدرسه"),
        ("مستشفى", "مستشفي"),
        ("الكتاب", "کتاب"),
        ("लड़का", "लड़कों"),
        ("٤٠٧", "407"),
        ("۴۰۷", "४०७"),
        ("U.S.A.", "USA"),
        ("С.Ш.А.", "США"),
        ("AT&T", "ATT"),
        ("1.200.000", "1200000"),
        ("١٬٢٠٠", "1200"),
        ("STRAẞE", "strasse"),
        ("Hawaiʻi", "Hawaii"),
    ],
)
def test_each_form_finds_the_other(ws, entity, language, one, other):
    ws.client.configure_entity(entity, language=language)
    write(ws, entity, one, other, "something else")
    for query in (one, other):
        # A text that is found only by correcting a typo would not share a term.
        assert ws.value(
            "select _terms_of(%s, stemmer) && _terms_of(%s, stemmer) from _stemmer(%s) as stemmer",
            one,
            other,
            entity,
        )
        assert find(ws, query, entity) == {one, other}


def test_every_decimal_digit_is_folded(ws):
    digits = "".join(c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) == "Nd")
    assert ws.value("select memseek.folded(%s)", digits) == "".join(str(int(digit)) for digit in digits)


def test_latin_words_are_english_under_another_scripts_stemmer(ws, entity):
    ws.client.configure_entity(entity, language="russian")
    write(ws, entity, "Обновить servers")
    assert find(ws, "server", entity) == {"Обновить servers"}
    ws.client.configure_entity(entity, language="simple")
    assert find(ws, "обновил", entity) == set()


def test_a_language_changes_one_entity_and_a_search_finds_the_words_of_each(ws, entity):
    english = f"{entity}-en"
    # Enough of them for some to have reached the postings.
    write(ws, entity, "Zwei Rechnungen", *(f"Notiz {n}" for n in range(300)))
    write(ws, entity, "Alte Häuser")
    write(ws, english, "Drei Rechnungen", "She was running", "Plants die")
    rows_of = (
        "select i.ctid::text from _indexed i join _entities using (entity_id) where entity = %s order by seq"
    )
    untouched = ws.column(rows_of, english)
    ws.client.configure_entity(entity, language="german")
    assert ws.column(rows_of, english) == untouched
    assert find(ws, "Rechnung", entity) == find(ws, "Rechnung", entity, english) == {"Zwei Rechnungen"}
    assert find(ws, "Rechnungen", entity, english) == {"Zwei Rechnungen", "Drei Rechnungen"}
    assert find(ws, "Haus runs", entity, english) == {"Alte Häuser", "She was running"}
    assert find(ws, "die", entity, english) == {"Plants die"}
    ws.sql("select reindex()")
    assert find(ws, "Rechnung", entity) == {"Zwei Rechnungen"}
    ws.client.configure_entity(entity, language="")
    assert find(ws, "Rechnung", entity) == set()


def test_a_change_waits_for_a_record_that_is_being_written(ws, entity):
    write(ws, entity, "Hallo")
    with ws.connect() as writer, writer.transaction():
        writer.execute("insert into notes (entity, text) values (%s, 'Zwei Rechnungen')", [entity])
        change = threading.Thread(target=lambda: ws.client.configure_entity(entity, language="german"))
        change.start()
        while change.is_alive() and not ws.value("select count(*) from pg_locks where not granted"):
            change.join(0.01)
    change.join()
    assert find(ws, "Rechnung", entity) == {"Zwei Rechnungen"}


def test_an_old_snapshot_neither_writes_with_the_old_stemmer_nor_changes_it(ws, entity):
    write(ws, entity, "Hallo")
    with ws.connect() as stale:
        stale.execute("begin isolation level repeatable read; select 1")
        ws.client.configure_entity(entity, language="german")
        with pytest.raises(psycopg.errors.SerializationFailure):
            stale.execute("insert into notes (entity, text) values (%s, 'Zwei Rechnungen')", [entity])
        stale.execute("rollback; begin isolation level repeatable read")
        with pytest.raises(psycopg.Error, match="READ COMMITTED"):
            stale.execute("select configure_entity(%s, language => 'dutch')", [entity])


def test_erasure_traces_words_in_the_entitys_language(ws, server, entity):
    ws.client.configure_entity(entity, language="german")
    secret, _ = write(ws, entity, "Ich habe die Mahnungen versteckt", "Wohnt in Graz")
    claims = ["Eine Mahnung liegt in Graz", "Die Person wohnt in Graz"]
    server.script({"records": [{"text": text, "citations": ["r2"]} for text in claims]})
    ws.client.call("run_processor", name="claim", entity=entity)
    think(ws, server)
    assert ws.value("select count(*) from claims where entity = %s", entity) == 2
    ws.client.erase(record_ids=[secret])
    assert ws.column("select text from claims where entity = %s", entity) == ["Die Person wohnt in Graz"]


def test_another_entitys_record_is_stemmed_as_the_one_it_is_compared_with(ws, entity):
    [english] = write(ws, entity, "Mahnungen")
    compared = "select _record_terms(seq, s) = _terms_of('Mahnung', s) from records, _stemmer_named(%s) s where id = %s"
    assert (ws.value(compared, "german", english), ws.value(compared, "english", english)) == (True, False)


@pytest.mark.parametrize("view", ["notes", "records"])
def test_keys_match_in_any_case_and_are_still_found_by_index(ws, entity, view):
    keys = ["Über uns", *map(str, range(2000))]
    ws.sql("insert into notes (entity, key, text) select %s, unnest(%s::text[]), 'x'", entity, keys)
    ws.sql("analyze _records")
    assert ws.column(f"select key from {view} where entity = %s and key ilike %s", entity, "%über%") == [
        "Über uns"
    ]
    for condition in ("key = 'Über uns'", "key like 'Über%'"):
        among = f"entity = '{entity}'" + " and collection = 'notes'" * (view == "records")
        plan = ws.column(f"explain select id from {view} where {among} and {condition}")
        assert any("Index Cond" in line and "Über" in line for line in plan), plan
