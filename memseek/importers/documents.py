"""PDF, Office, HTML and e-mail files as markdown. The converters are an extra, loaded when a file needs one."""

import email
import email.policy
import io
import os
import re
import shlex
import sys
import warnings
import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import metadata
from typing import Any, NamedTuple

from memseek.importers import plain_documents
from memseek.importers.report import Report, Unreadable

# An Office file is a zip, and is unpacked in memory.
MAX_UNPACKED_BYTES = 500 * 2**20
# Markup takes some fifty times its size to parse.
MAX_MARKUP_BYTES = 30 * 2**20
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PICTURE = re.compile(r"!\[([^\]\n]{0,1000})\]\([^)\n]{0,2000}\)")
# Into the page itself, or to the rest of the site that it was saved from.
_SITE_LINK = re.compile(r'\[([^\[\]]{0,1000}|\[\d{1,4}\])\]\([#/][^\s)]{0,2000}(?: "[^"\n]*")?\)')
_ADDRESSING = ("From", "To", "Cc", "Date")
_SLIDE = re.compile(r"^<!-- Slide number: (\d+) -->$", re.MULTILINE)


class Document(NamedTuple):
    text: str
    title: str | None = None
    # Its own time, in ISO 8601.
    date: str | None = None
    attachments: int = 0
    scanned_pages: tuple[int, ...] = ()


class NoConverter(Exception):
    def __str__(self) -> str:
        return f"PDF, Word, PowerPoint, HTML and Outlook files need converters. To install them: {install_command()}"


def is_document(name: str) -> bool:
    return name[name.rfind(".") :].lower() in _CONVERTERS


def convert(name: str, data: bytes, report: Report) -> Document:
    if not data.strip():
        raise Unreadable("it is empty", "empty")
    try:
        with warnings.catch_warnings(action="ignore"):
            document = _CONVERTERS[name[name.rfind(".") :].lower()](data)
    except (Unreadable, NoConverter):
        raise
    # Half a dozen parsers lie behind these, and each fails in its own way.
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise Unreadable(f"it is broken, or not what its name says ({reason})", "broken") from error
    if not document.text.strip():
        raise Unreadable("it holds no text", "empty")
    if pages := document.scanned_pages:
        listed = ", ".join(map(str, pages[:10])) + (", ..." if pages[10:] else "")
        report.warn(name, f"these pages are pictures, with no text to read: {listed}")
    report.left_out.update(
        {"scanned pages": len(document.scanned_pages), "attachments": document.attachments}
    )
    return document


def install_command() -> str:
    """It names the extra's own requirements, since Memseek may have come from a folder that is gone."""
    package = metadata.distribution("memseek")
    wanted = [line.partition(";")[0].strip() for line in package.requires or () if "documents" in line]
    by_uv = (package.read_text("INSTALLER") or "").strip() == "uv"
    installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*(installer if by_uv else [sys.executable, "-m", "pip", "install"]), *wanted])


@contextmanager
def _extra() -> Iterator[None]:
    # markitdown loads onnxruntime.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        yield
    except ImportError as error:
        raise NoConverter from error


def _markitdown(converter: str, data: bytes, charset: str | None = None) -> Any:
    """Only the one converter runs: MarkItDown itself would guess at the format, and could follow an address."""
    with _extra():
        import markitdown
        from markitdown import converters
    try:
        return getattr(converters, converter)().convert(
            io.BytesIO(data),
            markitdown.StreamInfo(charset=charset),
            escape_underscores=False,
            escape_asterisks=False,
        )
    except markitdown.MissingDependencyException as error:
        raise NoConverter from error


def _pdf(data: bytes) -> Document:
    with _extra():
        import pypdfium2  # type: ignore[import-untyped]
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise _encrypted() from error
        raise
    sections, scanned = [], []
    with closing(pdf):
        for number, page in enumerate(pdf, 1):
            with closing(page):
                # PDFium marks a hyphen that only breaks a word across lines.
                text = re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range())
                # Word's bullet is a private character of the Symbol font.
                text = text.replace("\uf0b7", "•")
                if text.strip():
                    sections.append(_section(f"Page {number}", text))
                elif any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number)
    if not sections:
        raise Unreadable("it holds no text, as with a scan; run it through an OCR program first", "scanned")
    return Document("\n\n".join(sections), scanned_pages=tuple(scanned))


def _section(heading: str, text: str) -> str:
    """A passage is shown under its heading, so nothing in the text may pass for another, or open a block of code."""
    text = re.sub(r"^(?=#)", r"\\", "\n".join(text.strip().splitlines()), flags=re.MULTILINE)
    return f"## {heading}\n\n{re.sub('```|~~~', lambda fence: ' '.join(fence[0]), text)}"


def _office(converter: str, data: bytes) -> str:
    if data.startswith(_OLE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise _encrypted()
        raise Unreadable("it is in Office's format from before 2007; save it again in today's", "broken")
    members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    _require_at_most(sum(member.file_size for member in members), MAX_UNPACKED_BYTES)
    _require_at_most(sum(m.file_size for m in members if m.filename.endswith(".xml")), MAX_MARKUP_BYTES)
    return _PICTURE.sub(r"\1", _markitdown(converter, data).markdown)


def _word(data: bytes) -> Document:
    return Document(_SITE_LINK.sub(r"\1", _office("DocxConverter", data)))


def _powerpoint(data: bytes) -> Document:
    _, *parts = _SLIDE.split(_office("PptxConverter", data))
    slides = zip(
        parts[::2], (re.sub(r"^#+ ", "", text, flags=re.MULTILINE) for text in parts[1::2]), strict=True
    )
    return Document("\n\n".join(_section(f"Slide {number}", text) for number, text in slides if text.strip()))


def _html(data: bytes, charset: str | None = None) -> Document:
    _require_at_most(len(data), MAX_MARKUP_BYTES)
    # Given no charset, the parser reads the one that the page declares.
    result = _markitdown("HtmlConverter", data, charset or "")
    return Document(
        _SITE_LINK.sub(r"\1", _PICTURE.sub(r"\1", result.markdown)), " ".join((result.title or "").split())
    )


def _email(data: bytes) -> Document:
    message = email.message_from_bytes(data.removeprefix(BOM_UTF8).lstrip(), policy=email.policy.default)
    if not any(map(message.get, _ADDRESSING)):
        raise Unreadable("it has no From, To or Date line, so it is not an e-mail", "broken")
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        raise _encrypted()
    attached: list[str] = []
    text = _letter(message, attached, _ADDRESSING)
    if attached:
        text += f"\n\nAttachments: {', '.join(attached)}"
    sent = getattr(message["Date"], "datetime", None)
    return Document(
        text, " ".join(message.get("Subject", "").split()), sent and sent.isoformat(), len(attached)
    )


def _letter(message: Any, attached: list[str], headers: tuple[str, ...]) -> str:
    lines = [f"{name}: {message[name]}" for name in headers if message[name]]
    return "\n".join([*lines, "", *_words_of(message, attached).splitlines()]).strip()


def _words_of(part: Any, attached: list[str]) -> str:
    """The names of the parts that are not read go to `attached`."""
    kind = part.get_content_type()
    if kind == "message/rfc822":
        return _letter(part.get_content(), attached, (*_ADDRESSING, "Subject"))
    if part.get_content_maintype() == "multipart":
        texts = filter(None, (_words_of(inner, attached) for inner in part.iter_parts()))
        # The plainest alternative comes first, but some senders leave it empty.
        return next(texts, "") if kind == "multipart/alternative" else "\n\n".join(texts)
    if kind not in ("text/plain", "text/html") or part.is_attachment():
        attached.append(part.get_filename() or kind)
        return ""
    # UTF-8 often goes out unlabelled, or labelled as ASCII.
    text: str = part.get_payload(decode=True).decode(
        part.get_content_charset("utf-8").replace("us-ascii", "utf-8")
    )
    return (_html(text.encode(), "utf-8").text if kind == "text/html" and text else text).strip()


def _outlook(data: bytes) -> Document:
    result = _markitdown("OutlookMsgConverter", data)
    return Document(
        re.sub(r"^(# Email Message|## Content)\n+", "", result.markdown, flags=re.MULTILINE), result.title
    )


def _plain(read: Callable[[bytes], str], data: bytes) -> Document:
    _require_at_most(len(data), MAX_MARKUP_BYTES)
    return Document(read(data))


def _require_at_most(size: int, most: int) -> None:
    if size > most:
        raise Unreadable(f"what it holds is over the limit of {most >> 20} MiB", "too large")


def _encrypted() -> Unreadable:
    return Unreadable("it is encrypted; save a copy that is not", "encrypted")


_CONVERTERS: dict[str, Callable[[bytes], Document]] = {
    ".pdf": _pdf,
    ".docx": _word,
    ".pptx": _powerpoint,
    **dict.fromkeys((".html", ".htm"), _html),
    ".eml": _email,
    ".msg": _outlook,
    ".txt": partial(_plain, plain_documents.text),
    **dict.fromkeys((".csv", ".tsv"), partial(_plain, plain_documents.table)),
    **dict.fromkeys((".srt", ".vtt"), partial(_plain, plain_documents.subtitles)),
}
