"""What must hold after the fault run, each as a count of violations."""

from collections import Counter

NONE_OF = {
    "inputs not derived exactly once": """
        select from _records e
        where collection in ('events', 'echoes') and is_current and 1 <> (
            select count(*) from _citations c join _records d on d.seq = c.record_seq
            where c.cited_seq = e.seq and d.is_current and starts_with(d.text, e.text))""",
    "inputs that are still pending": "select from pending_inputs",
    "derived records that do not cite their input": """
        select from _records d
        where derived_by is not null and not exists (
            select from _citations c join _records e on e.seq = c.cited_seq
            where c.record_seq = d.seq and (d.collection = 'edges' or starts_with(d.text, e.text)))""",
    "current records with removed words": "select from _records where is_current and text ~ 'dropped'",
    "citations that do not resolve": "select cited_seq from _citations except select seq from _records",
    "pages without exactly one current version": """
        select from _records where collection = 'pages'
        group by entity, key having count(*) filter (where is_current) <> 1""",
    "records without a vector": "select seq from _indexed except select seq from _vectors",
}

REBUILT = {
    "edges": "select entity, subject, predicate, object from edges",
    "adjacency rows": "select entity_id, subject, predicate, object from _edges",
    "links": "select page_seq, ordinal, subject, object from _links",
    "postings": """
        select entity_id, term, _hit_seq(unnest(hits)) from _postings
        union all
        select entity_id, unnest(terms), _hit_seq(unnest(hits)) from _recent_postings
        union all
        select entity_id, unnest(terms) & ~255::bigint, seq from _indexed
        where seq in (select unnest(seqs) from _unposted)""",
    "word statistics": """
        select entity_id, sum(records) as records, sum(total_length) as length from (
            select entity_id, records, total_length from _posted
            union all select entity_id, cardinality(seqs), total_length from _unposted) as parts
        group by entity_id having sum(records) <> 0""",
}


def violations(w, acknowledged):
    # An event has to be current, and a page's version may have been replaced by the next.
    stored = _rows(
        w, "select id::text, text from _records where derived_by is null and (is_current or key is not null)"
    )
    found = {
        "acknowledged writes that are missing or were ended": (Counter(acknowledged) - stored).total(),
        "records that are repeated or were removed": (stored - Counter(acknowledged)).total(),
        **{name: w.value(f"select count(*) from ({query}) as broken") for name, query in NONE_OF.items()},
        "rows that hold erased text": _rows_holding(w, "doomed"),
    }
    before = {name: _rows(w, query) for name, query in REBUILT.items()}
    w.sql("select reindex()")
    for name, query in REBUILT.items():
        after = _rows(w, query)
        assert after, f"the run made no {name}"
        found[f"{name} that differ from a rebuild"] = (
            (before[name] - after) + (after - before[name])
        ).total()
    return found


def _rows(w, query):
    return Counter(tuple(row.values()) for row in w.sql(query))


def _rows_holding(w, word):
    tables = w.column(
        "select oid::regclass::text from pg_class "
        "where relkind in ('r', 'm') and relnamespace = %s::regnamespace",
        w.name,
    )
    as_text = sum(
        w.value(f"select count(*) from {table} t where strpos(t::text, %s) > 0", word) for table in tables
    )
    return as_text + w.value("select count(*) from _word_vectors where word = memseek.word_hash(%s)", word)
