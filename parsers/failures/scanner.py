"""Finds the errors in a log."""

import copy
from collections.abc import Collection, Sequence

from benchtui.parsers.failures.model import Errors, Finding
from benchtui.parsers.failures.rules import Rule
from benchtui.parsers.lines import Line, Place
from benchtui.parsers.prefixes import peel

_EXCEPTION = Rule("exception", "cause", ("error: ",), "exception")


class ErrorScanner:
    def __init__(self, file: str, rules: Sequence[Rule] = ()) -> None:
        self._file = file
        self._found: tuple[Finding, ...] = ()

    @property
    def keywords(self) -> Collection[str]:
        return ("error:",)

    def wants(self, text: str) -> bool:
        return "Error:" in text

    def feed(self, line: Line) -> bool:
        speaker, text = peel(line.text)
        place = Place(self._file, line.number, line.offset)
        self._found = (*self._found[-50:], Finding(_EXCEPTION, place, text, speaker, {}, place, place, speaker.rank))
        return False

    def fork(self) -> "ErrorScanner":
        return copy.copy(self)

    def facts(self) -> Errors:
        return Errors(self._found)
