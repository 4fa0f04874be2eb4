"""Showing how an import, an export or a publish goes, and how it went."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from memseek.cli.common import say
from memseek.importers.report import Report, by_kind


@contextmanager
def reporting(activity: str) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    def say_aside(message: str) -> None:
        # Without this the message would start at the end of the bar's line.
        if sys.stderr.isatty():
            sys.stderr.write("\r\x1b[2K")
        say(message, error=True)

    with Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not sys.stderr.isatty(),
    ) as progress:
        bar = progress.add_task(activity, total=None)
        yield Report(say_aside, lambda done, total: progress.update(bar, completed=done, total=total))


def tally(report: Report, noun: str) -> str:
    return f"{report.written:,} {noun}{'' if report.written == 1 else 's'}"


def remainder(report: Report) -> str:
    counts = {
        "already there": report.unchanged,
        "left out, as removed or changed by hand": report.erased,
        "kept as someone rewrote them": report.kept,
        "renamed": report.renamed,
        "pruned": report.pruned,
        "skipped": report.skipped,
    }
    return "".join(f"; {count:,} {label}" for label, count in counts.items() if count)


def left_out(report: Report) -> str:

    counts = report.left_out + Counter({"removed or changed by hand": report.erased})
    return f"Left out: {by_kind(counts) or 'nothing'}."
