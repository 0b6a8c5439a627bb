"""Assembles the errors of one speaker, whose lines may be interleaved with those of others."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from benchtui.parsers.failures import tracebacks
from benchtui.parsers.failures.matching import EXCEPTION, LAST_WORDS, Match, is_source_code
from benchtui.parsers.failures.model import Finding, Frame
from benchtui.parsers.failures.rules import Rule, Weight
from benchtui.parsers.failures.store import NO_DIGITS
from benchtui.parsers.failures.tracebacks import Raised
from benchtui.parsers.lines import Line, Place
from benchtui.parsers.prefixes import Speaker

CUT_SHORT = Rule("cut-short", "wrapper", (), "exception", title="A traceback that was cut short")
SPAWNER = Rule("spawner", "wrapper", (), "exception")

_OUTER_FRAMES = 8
_INNER_FRAMES = 32
_MAX_CONTEXT = 6
_MAX_STRAY_LINES = 30  # other output within a traceback, before it is given up
_MAX_TRAIL_LINES = 500  # of source after a frame, or of native frames after an error
_TAIL_LINES = 4  # after an error, in which its message or its chain may go on
_NEAR_LINES = 3  # from an announcement to the traceback that it is about

_RANK = re.compile(
    r"\[(?:[^]]* )?Rank:? ?(\d{1,6})\]|RankID:(\d{1,6})|\b(?:Worker\w*?_| )TP(\d{1,4})(?:\]|_| pid| EP)"
    r"|Worker rank=(\d{1,6})|: Rank (\d{1,6})[,:]|\[rank[ :=_]*(\d{1,6})\]|\b[Oo]n [Rr]ank (\d{1,6})\b"
    r"|^(?:Rank|RANK|rank)[ =]?(\d{1,6}) ?[:|]|\[(?:RANK|Rank)[ :=_]*(\d{1,6})[]/]"
)
_GOES_ON = re.compile(
    r"(?i:(?<!nccl )\bwarn(?:ing)?\b|retrying|will retry|\bretry (?:in|\d)|attempt \d+ ?(?:of|/)"
    r"|fall(?:ing|s)? ?back|skipp(?:ing|ed)|ignor(?:ing|ed)|halving"
    r"|reducing batch|trying (?:again|batch)|continuing|non-?fatal|\boptional\b)|\w+Warning: "
)
_TRIES_AGAIN = re.compile(r"retrying|will retry|falling back|trying batch size|reducing (?:the )?batch", re.I)
_IGNORED = re.compile(r"Exception ignored|--- Logging error ---|Error in atexit|Error in sys.excepthook")
_ANNOUNCEMENT = re.compile(
    r"Error executing job with overrides: (?P<overrides>\[.*)"
    r"|-- Process (?P<rank>\d{1,6}) terminated with"
    r"|(?P<thread>Exception in thread)"
    r"|^(?P<blamed>Root Cause)"
    r"|^\s*host +: (?P<host>\S+)"
    r"|^\s*rank +: (?P<global_rank>\d{1,6}) \(local_rank: (?P<local_rank>\d{1,6})"
)


@dataclass
class Voice:
    file: str
    speaker: Speaker
    held: Finding | None = None  # the latest error, while more of it may follow
    _start: Place | None = None  # of the open traceback
    _has_header: bool = False
    _frames: tuple[Frame, ...] = ()
    _margin: int = 0
    _last: Line = field(default=Line(0, 0, ""))  # of the open traceback
    _linked: bool = False  # the open traceback continues the held error
    _ignored_until: int = -1  # the last line on which a traceback that Python ignored can begin
    _caught_until: int = -1  # the same, for one that the program says it will get over
    _shape: str = ""  # of the line before
    _held_shape: str = ""
    _warned: int = -1
    _patience: int = 0
    _notes: dict[str, str] = field(default_factory=dict)  # announced for the next error; replaced, never changed

    @property
    def is_listening(self) -> bool:
        return self._patience > 0

    def excuse(self, line: Line) -> None:
        """Note that a prefix, since peeled, marked this line as a warning."""
        self._caught_until = self._warned = line.number

    def take_repeat(self, line: Line) -> bool:
        """Fold a line that differs from the one before only in its numbers: the short way through a flood."""
        shape, self._shape = self._shape, line.text.translate(NO_DIGITS)
        held = self.held
        if shape != self._shape or held is None or shape != self._held_shape or self._start:
            return False
        if held.rule.role != "cause" or held.rank != self.speaker.rank:
            return False
        self.held = held._replace(end=self._place(line), repeats=held.repeats + 1)
        return True

    def take_structure(self, line: Line, keep: Callable[[Finding], None]) -> bool:
        """Take a line if it is part of a traceback, short of the exception itself."""
        text = line.text
        if tracebacks.is_link(text):
            self._linked = self.held is not None
            self._patience = _TAIL_LINES
            if tracebacks.HEADER not in text:
                return True
        if tracebacks.HEADER in text:
            self._open(line, keep, has_header=True)
            self._take_header(line)
            if tracebacks.names_exception(text.rpartition('"')[2].rpartition(tracebacks.HEADER)[2]):
                return False  # the whole traceback is on this line
        elif parsed := tracebacks.parse_frame(line):
            self._add_frame(line, *parsed, keep)
        elif self._start and self._is_source(line):
            self._add_source(line)
        else:
            return self._take_announcement(line)
        self._last, self._patience = line, _MAX_STRAY_LINES
        return True

    def take_message(self, line: Line, match: Match | None, keep: Callable[[Finding], None]) -> None:
        """Take any other line: an exception, a line that a rule knows, or plain output."""
        raised = tracebacks.parse_exception(line.text, self._margin if self._start else None)
        if match and match.rule.role in ("benign", "progress", "success", "start"):
            match = None
            raised = raised if self._start and raised and raised.leads else None
        if raised and not is_source_code(line.text):
            self._hold(self._exception(line, raised, match), keep, linked=self._linked)
            self._start, self._frames, self._linked, self._notes = None, (), False, {}
        elif match and not (match.rule is LAST_WORDS and self._start):
            self._hold(self._finding(line, match), keep, linked=False)
        else:
            self._take_plain(line, keep)

    def unfinished(self) -> list[Finding]:
        """Return what would be kept if the speaker said no more."""
        found = [self.held] if self.held else []
        if self._start and self._has_header and not self._linked:
            cut = self._exception(self._last, Raised("", f"{tracebacks.HEADER}):", True), Match(CUT_SHORT, {}))
            found.append(cut._replace(place=self._start, exception=None))
        return found

    def _open(self, line: Line, keep: Callable[[Finding], None], *, has_header: bool) -> None:
        if self._start and self._has_header and has_header and not self._frames:
            return  # several processes that share a prefix, all at once
        if self.held and not self._linked:
            if self.held.handled and not self.held.frames and line.number - self.held.end.line <= 1:
                self._caught_until = line.number
            keep(self.held)
            self.held = None
        self._start, self._has_header, self._frames = self._place(line), has_header, ()
        self._margin = 0

    def _take_header(self, line: Line) -> None:
        """A logger may have put a rank or a level before it."""
        before = line.text.partition(tracebacks.HEADER)[0]
        if found := _RANK.search(before):
            self._notes = self._notes | {"logged_rank": found[found.lastindex or 0]}
        if _GOES_ON.search(before):
            self._caught_until = line.number

    def _add_frame(self, line: Line, frame: Frame, margin: int, keep: Callable[[Finding], None]) -> None:
        if not self._start:
            self._open(line, keep, has_header=False)
        if len(self._frames) == _OUTER_FRAMES + _INNER_FRAMES:
            inner = range(_OUTER_FRAMES, len(self._frames))
            drop = next((index for index in inner if tracebacks.is_library(self._frames[index])), _OUTER_FRAMES)
            self._frames = self._frames[:drop] + self._frames[drop + 1 :]
        self._frames, self._margin = (*self._frames, frame), margin

    def _is_source(self, line: Line) -> bool:
        latest = self._frames[-1].printed.number if self._frames else self._start.line if self._start else 0
        is_indented = line.text[self._margin :].startswith((" ", "│", "╰", "-", "^"))
        if line.number - latest > _MAX_TRAIL_LINES or tracebacks.names_exception(line.text):
            return False
        return is_indented or is_source_code(line.text)

    def _add_source(self, line: Line) -> None:
        body = line.text[self._margin :]
        if self._frames and self._frames[-1].printed.offset == self._last.offset and body.startswith("   "):
            self._frames = (*self._frames[:-1], self._frames[-1]._replace(source=line._replace(text=body)))

    def _take_announcement(self, line: Line) -> bool:
        if _IGNORED.search(line.text):
            self._ignored_until = line.number + _NEAR_LINES
        elif found := _ANNOUNCEMENT.search(line.text):
            self._notes = self._notes | {name: value for name, value in found.groupdict().items() if value}
            if found["rank"] and self.held:
                self.held, self._linked = self.held._replace(rule=SPAWNER), True
        else:
            return False
        self._patience = _TAIL_LINES
        return True

    def _take_plain(self, line: Line, keep: Callable[[Finding], None]) -> None:
        is_near = self.held is not None and line.number - self.held.place.line <= _MAX_TRAIL_LINES
        is_debris = is_near and tracebacks.is_debris(line.text)
        if _TRIES_AGAIN.search(line.text):
            self._take_retry(line)
        if (held := self.held) and not self._start:
            is_message = line.number - held.place.line <= _MAX_CONTEXT and len(held.context) < _MAX_CONTEXT
            is_debris &= held.weight == "fatal" or bool(held.exception) or line.number - held.end.line <= 2
            if is_message or is_debris:
                self.held = held._replace(
                    context=(*held.context, line) if is_message else held.context,
                    end=self._place(line) if is_debris else held.end,
                )
        self._patience = max(self._patience, _TAIL_LINES) if is_debris else self._patience - 1
        if self._patience <= 0:
            for finding in self.unfinished():
                keep(finding)
            self.held, self._start, self._frames, self._linked, self._notes = None, None, (), False, {}

    def _take_retry(self, line: Line) -> None:
        self._caught_until = line.number + 1
        self._patience = max(self._patience, _TAIL_LINES)
        held = self.held
        if held and held.weight != "fatal" and line.number - held.end.line <= 1:
            self.held = held._replace(handled=True)

    def _hold(self, finding: Finding, keep: Callable[[Finding], None], *, linked: bool) -> None:
        held = self.held
        if held and not linked and _continues(held, finding):  # either may name the rank
            rank = finding.rank if held.rank is None else held.rank
            held, finding = held._replace(rank=rank), finding._replace(rank=rank)
        if held and linked:
            finding = tracebacks.join_chain(held, finding)
        elif held and self._linked:  # another process spoke in the middle of a chain
            keep(finding)
            return
        elif held and _repeats(held, finding):
            finding = held._replace(end=finding.end, repeats=held.repeats + 1)
        elif held:
            keep(held)
        self.held, self._held_shape = finding, self._shape
        self._patience = max(self._patience, _TAIL_LINES) if self._start and not finding.exception else _TAIL_LINES

    def _finding(self, line: Line, match: Match) -> Finding:
        rule, fields = match
        place = self._place(line)
        if rule.name == "torchrun-summary":
            fields = {**fields, **self._notes}
        may_go_on = rule.weight != "fatal" and rule.role in ("cause", "peer", "status")
        return Finding(
            rule,
            place,
            line.text.strip(),
            self.speaker,
            fields,
            place,
            place,
            rank=self._rank(line.text, fields),
            weight=rule.weight,
            handled=may_go_on and (line.number == self._warned or _GOES_ON.search(line.text) is not None),
        )

    def _exception(self, line: Line, raised: Raised, match: Match | None) -> Finding:
        known = match if match and match.rule is not LAST_WORDS else Match(EXCEPTION, {})
        finding = self._finding(line, known)
        if not raised.leads and not self._start:  # quoted in a message
            return finding._replace(exception=raised.name)
        start = self._start or finding.start
        frames = self._frames
        weight = self._weight(known.rule)
        return finding._replace(
            message=raised.text.strip(),
            start=start,
            rank=self._rank(line.text, {**finding.fields, **self._notes}),
            exception=raised.name,
            in_test=line.text.startswith("E  "),
            frames=frames,
            script=frames[0].path if frames else None,
            weight=weight,
            handled=start.line <= self._ignored_until or (start.line <= self._caught_until and weight != "fatal"),
            overrides=self._notes.get("overrides"),
        )

    def _weight(self, rule: Rule) -> Weight:
        if rule.weight == "fatal" or tracebacks.reaches_top(self._frames) or {"overrides", "rank"} & {*self._notes}:
            return "fatal"
        return rule.weight if "thread" in self._notes else "likely"

    def _rank(self, text: str, fields: Mapping[str, str]) -> int | None:
        named = fields.get("global_rank") or fields.get("rank")
        if named and named.isdecimal() and len(named) < 10:
            return int(named)
        if self.speaker.rank is not None:
            return self.speaker.rank
        if "logged_rank" in fields:
            return int(fields["logged_rank"])
        found = _RANK.search(self.speaker.process or "") or _RANK.search(text)
        return int(found[found.lastindex or 0]) if found else None

    def _place(self, line: Line) -> Place:
        return Place(self.file, line.number, line.offset)


def _continues(first: Finding, second: Finding) -> bool:
    """Say whether the second line is more of the first one's message."""
    is_mention = not second.frames and second.rule.role != "status" and second.rule.role != "teardown"
    is_near = second.place.line - first.place.line <= _NEAR_LINES
    unranked = None in (first.rank, second.rank)
    return (
        bool(first.exception)
        and is_mention
        and is_near
        and unranked
        and (second.rank is None or "RankID" in second.message)
    )


def _repeats(held: Finding, finding: Finding) -> bool:
    return (
        finding.rule is held.rule
        and finding.start.line - held.end.line <= 1
        and not finding.frames
        and (finding.rank, finding.fields, finding.handled) == (held.rank, held.fields, held.handled)
        and (not finding.exception or finding.message == held.message)
    )
