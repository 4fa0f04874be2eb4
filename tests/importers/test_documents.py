import io
import shlex
import sys
import zipfile
from datetime import UTC, datetime
from email import message_from_string
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memseek.errors import MemseekError
from memseek.importers import documents, folder_import
from memseek.importers.report import Report, Unreadable

FILLER = [
    f"Routine remark number {number} about nothing much at all, written out in full." for number in range(30)
]
PICTURE = "q 9 0 0 9 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCKED = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"


def pdf(*pages, trailer=""):
    """A page is its lines, or None for a picture."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    for lines in pages:
        drawn = (
            f"BT /F 9 Tf 12 TL 20 770 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET"
            if lines
            else PICTURE
        )
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Resources {font} /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode()


def docx(text):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}">{body}</w:document>')
    return file.getvalue()


def converted(name, data):
    report = Report()
    return documents.convert(name, data.encode() if isinstance(data, str) else data, report)


@pytest.mark.parametrize("line", [0, 20])
def test_a_hit_says_its_file_and_page(brain, load, vault, entity, line):
    third = ["# not a heading", "```", *FILLER[:line], "The zeppelin is moored at Lakehurst.", *FILLER[line:]]
    report = load(brain, vault({"papers/fleet.pdf": pdf(FILLER, None, third, *[FILLER] * 30)}))
    assert report.said == ["warning: papers/fleet.pdf: these pages are pictures, with no text to read: 2"]
    [hit] = brain.sql("select key, passage from search('zeppelin', entity => %s)", entity)
    assert hit["key"] == "papers/fleet.pdf"
    assert hit["passage"].startswith("## Page 3\n") and "zeppelin" in hit["passage"]
    found = brain.client.search(query="zeppelin", entity=entity, include=["excerpt"], render=True)
    asked = {"query": "zeppelin", "entity": entity}
    reply = brain.value("select api_read_tool('search_memory', %s) ->> 'text'", asked)
    evidence = brain.value("select rendered from _answer_evidence(%s, 'zeppelin')", {"entities": [entity]})
    for shown in (found["hits"][0]["excerpt"], found["rendered"], reply, evidence):
        before = shown.partition("zeppelin")[0]
        assert "papers/fleet.pdf" in before and before.rpartition("## Page ")[2].startswith("3\n")
        assert "Routine" not in before.partition("## Page ")[0]


def test_what_cannot_be_converted_is_named_and_counted(brain, load, vault, pages, monkeypatch):
    monkeypatch.setattr(documents, "MAX_MARKUP_BYTES", 1000)
    report = load(brain, vault({
        "scan.pdf": pdf(None), "locked.pdf": pdf(["Secret"], trailer=LOCKED), "cut.pdf": b"%PDF-1.4\n1 0",
        "locked.docx": b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "fake.pptx": b"words",
        "swollen.docx": docx("a" * 2000), "~$open.docx": b"x", "sheet.xlsx": b"x", "fine.docx": docx("snake_case"),
    }))  # fmt: skip
    assert pages() == {"fine.docx": "snake_case"}
    assert +report.left_out == {
        "scanned": 1, "encrypted": 2, "broken": 2, "too large": 1, "hidden files": 1, ".xlsx files": 1,
    }  # fmt: skip
    assert len(report.said) == report.skipped == 6


def test_a_document_is_converted_once_and_never_exported_over(
    brain, load, vault, export, pages, tmp_path, monkeypatch
):
    original = pdf(["Bees"])
    folder = vault({"a.pdf": original, "b.txt": "Wasps\r\n", "c.txt": "Ants"})
    load(brain, folder)
    brain.client.erase(record_ids=[pages("id")["c.txt"]])
    monkeypatch.setattr(folder_import, "convert", None)
    (folder / "b.txt").rename(folder / "d.txt")
    report = load(brain, folder)
    assert (report.unchanged, report.renamed, report.erased) == (1, 1, 1)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.pdf").write_bytes(original)
    export(overwrite=True)
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == {
        "a.pdf": original,
        "d.txt.md": b"Wasps\n",
    }


def test_an_email_is_dated_as_it_was_sent_under_any_name(brain, load, vault, pages):
    folder = vault(
        {"a.eml": "From: a@example.com\nSubject: Rent\nDate: 1 May 2024 12:00 +0000\n\nIt is due."}
    )
    load(brain, folder)
    (folder / "a.eml").rename(folder / "b.eml")
    load(brain, folder)
    assert (pages("title"), pages("occurred_at")) == (
        {"b.eml": "Rent"},
        {"b.eml": datetime(2024, 5, 1, 12, tzinfo=UTC)},
    )


def test_without_the_extra_it_says_how_to_install_it(brain, load, vault, pages, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    folder = vault({"a.pdf": pdf(["Bees"]), "b.pdf": pdf(["Wasps"]), "c.txt": "Ants"})
    report = load(brain, folder)
    assert (set(pages()), report.left_out[".pdf files"]) == ({"c.txt"}, 2)
    [advice] = report.said
    command = shlex.split(advice.partition(": ")[2])
    assert (
        sys.executable in command
        and command[-2].startswith("markitdown[")
        and command[-1].startswith("pypdfium2")
    )
    with pytest.raises(MemseekError, match="To install"):
        load(brain, folder / "a.pdf")


def test_slides_are_numbered():
    from pptx import Presentation

    deck = Presentation()
    for title in ("Plans", "", "Costs"):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "Too high"
    deck.save(file := io.BytesIO())
    assert (
        converted("a.pptx", file.getvalue()).text
        == "## Slide 1\n\nPlans\n\n## Slide 3\n\nCosts\n\nNotes:\nToo high"
    )


@pytest.mark.parametrize("charset", ["utf-8", "windows-1252", "koi8-r"])
def test_a_web_page_is_read_in_the_charset_that_it_declares(charset):
    word = "Привет" if charset == "koi8-r" else "Café"
    page = f"<meta charset={charset}><title>T</title><body><script>x</script><h1>{word}</h1><img alt=Map src=a.png>"
    assert converted("a.HTML", page.encode(charset))[:2] == (f"# {word}\n\nMap", "T")


def test_an_email_has_its_subject_its_date_and_its_words():
    message = EmailMessage()
    for name, value in {
        "From": "Zoë <z@example.com>",
        "Subject": "Café",
        "Date": "1 May 2024 12:00 +0200",
    }.items():
        message[name] = value
    message.set_content("<p>À <b>midi</b></p>", subtype="html", charset="latin-1", cte="quoted-printable")
    message.add_attachment(b"x", "application", "pdf", filename="menu.pdf")
    message.add_attachment(message_from_string("From: b@example.com\n\nForwarded", policy=message.policy))
    document = converted("a.eml", bytes(message))
    assert document[1:4] == ("Café", "2024-05-01T12:00:00+02:00", 1)
    assert document.text.startswith("From: Zoë <z@") and document.text.endswith(
        "À **midi**\n\nFrom: b@example.com\n\nForwarded\n\nAttachments: menu.pdf"
    )


@pytest.mark.parametrize(
    ("table", "text"),
    [
        ('name,price\nTea,"1,50"\n', "Columns: name, price\n- name: Tea; price: 1,50"),
        (
            "\ufeffname;price\r\n;\r\nTea;1,50\r\nJam;2,00",
            "Columns: name, price\n- name: Tea; price: 1,50\n- name: Jam; price: 2,00",
        ),
        (
            "sep=|\nPrices|\n\nname|price\nTea|2|extra",
            "Prices\nColumns: name, price\n- name: Tea; price: 2; extra",
        ),
        ("Tea\t1\nJam\t2\n", "Tea | 1\nJam | 2"),
        ("name\nTea\n", "name\nTea"),
    ],
)
def test_a_tables_rows_name_their_columns(table, text):
    assert converted("a.csv", table).text == text


@pytest.mark.parametrize(
    "subtitles",
    [
        "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Ann: Hi</i>\r\n\r\n"
        "2\r\n00:01:05,000 --> 00:01:06,000\r\n42 & more\r\n",
        "WEBVTT\n\na\n00:01.000 --> 00:02.000 line:0\n<v Ann>Hi\n\nNOTE x\n\n"
        "01:05.000 --> 01:06.000\nAnn: Hi\n42 &amp; more",
    ],
)
def test_subtitles_are_their_words_under_their_times(subtitles):
    assert converted("a.srt", subtitles).text == "## 0:00:01\n\nAnn: Hi\n\n## 0:01:05\n\n42 & more"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*',;"\n\r\t<>', "word", "1", "00:00:01,000 --> 00:00:02,000\n"])))
def test_any_table_or_subtitles_give_text_and_no_table_loses_a_word(pieces):
    source = "x" + "".join(pieces)
    assert ("word" in converted("a.csv", source).text) == ("word" in source)
    try:
        assert isinstance(converted("a.srt", source).text, str)
    except Unreadable as error:
        assert "no times" in str(error) or error.kind == "empty"
