"""Runs a job of the library, and turns its report into Python's objects."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._errors import Status, error_for
from ._interrupts import call_interruptibly
from ._native import Collector, ffi, lib, optional_text_of, text_of

_SEVERITIES = {lib.IFL_NOTE: "note", lib.IFL_WARNING: "warning", lib.IFL_ERROR: "error"}


@dataclass(frozen=True)
class Place:
    """A place in source has a line; a place in a binary has a symbol and an offset."""

    file: str | None
    line: int
    column: int
    text: str | None
    symbol: str | None
    offset: int


@dataclass(frozen=True)
class Note:
    message: str
    place: Place


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    message: str
    place: Place
    notes: tuple[Note, ...]
    fix: str | None
    fix_code: str | None
    cause: str  # finer than the rule, where that has several
    kernel: str | None


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    unchecked: tuple[Finding, ...]
    output: str  # what the kernel printed
    text: str = field(repr=False)

    @property
    def ok(self) -> bool:
        """There is no error or warning, and nothing was left unchecked."""
        return not self.unchecked and all(one.severity == "note" for one in self.findings)

    def __str__(self) -> str:
        return self.text


def report_of(job: Callable[[Any], Any], output: Collector | None = None) -> Report:
    """job takes an ifl_cancellation and gives an ifl_report. A failure in that is raised."""
    report, text = call_interruptibly(lambda cancellation: _with_text(job(cancellation)))
    if report.failure_count:
        statuses = [failure.status for failure in report.failures[0 : report.failure_count]]
        status = Status.NO_MEMORY if Status.NO_MEMORY in statuses else statuses[0]
        raise error_for(status, text.strip())
    if report.summary.failed:
        raise error_for(Status.INVALID, text.strip())
    return Report(
        findings=tuple(_finding(report.findings[i]) for i in range(report.finding_count)),
        unchecked=tuple(_finding(report.unchecked[i]) for i in range(report.unchecked_count)),
        output=output.text() if output else "",
        text=text,
    )


def _with_text(pointer: Any) -> tuple[Any, str]:
    """This runs with the job, since a Ctrl-C inside a writer's callback would be lost."""
    report = ffi.gc(pointer, lib.ifl_report_free)
    if not (report.finding_count or report.unchecked_count or report.failure_count):
        return report, ""
    text = Collector()
    lib.ifl_write_findings(report, False, text.writer)
    lib.ifl_write_failures(report, text.writer)
    return report, text.text()


def _place(at: Any) -> Place:
    return Place(
        file=optional_text_of(at.file),
        line=at.line,
        column=at.column,
        text=optional_text_of(at.text),
        symbol=optional_text_of(at.symbol),
        offset=at.offset,
    )


def _finding(found: Any) -> Finding:
    notes = (found.notes[i] for i in range(found.note_count))
    return Finding(
        rule=text_of(found.rule),
        severity=_SEVERITIES[found.severity],
        message=text_of(found.message),
        place=_place(found.place),
        notes=tuple(Note(text_of(note.message), _place(note.place)) for note in notes),
        fix=optional_text_of(found.fix),
        fix_code=optional_text_of(found.fix_code),
        cause=text_of(found.cause),
        kernel=optional_text_of(found.kernel),
    )
