"""Progress bars, which may carry metrics and may have a record glued to their end."""

import re
from typing import NamedTuple

from benchtui.parsers.training.layout import Clock, Number, Role
from benchtui.parsers.training.masks import BLANK

_TQDM = re.compile(
    r"(?:(?<!\d)\d+%\|[^|]*\| *(?P<count>\d+)/(?P<total>\d+)|(?<![\d.])(?P<open>\d+)(?:it|batch|step|/\?)"
    r"|(?<![\d.])(?P<plain>\d+)/(?P<of>\d+))"
    r" \[(?:(?P<hour>\d+):)?(?P<minute>\d\d):(?P<second>\d\d)(?:<[\d:?]+)?"
    r"(?:, +(?:(?P<rate>\d+\.\d+)|\?) ?(?P<unit>[\w ]+/\w+))?"
    r"(?P<postfix>(?:[^\[\]]|\[[^\[\]]*\])*)(?P<close>\]?)"
)
_BYTES_OR_SCALED = re.compile(r"\d%\|[^|]*\| *[\d.]+[kMGT]?/[\d.]+[kMGT]? \[")
_OTHER_WORK = re.compile(
    r"(?i)load|fetch|map\b|filter|token|process|generat|writ|sav|scan|cach|convert|extract|resolv|captur|compil|shard"
    r"|warm|sanity|predict|infer|sampl|pars|prepar|build|read|encod|pack|format|index|embed|finding|rollout|calibrat"
)


class Bar(NamedTuple):
    text: str  # the line up to the bar's end, with only its description and postfix left
    end: int
    count: Number
    total: Number | None
    elapsed: Clock
    pace: tuple[Role, Number] | None


def find_bar(line: str) -> Bar | None:
    found = _TQDM.search(line) if " [" in line else None
    if found is None:
        return None

    def number(*groups: str) -> Number | None:
        return next((Number(found.span(group), signed=False) for group in groups if found[group]), None)

    count, rate = number("count", "open", "plain"), number("rate")
    assert count is not None
    # A bar that was cut short may end in half a number.
    postfix = found["postfix"] if found["close"] else BLANK * len(found["postfix"])
    return Bar(
        text=line[: found.start()] + BLANK * (found.start("postfix") - found.start()) + postfix,
        end=found.end(),
        count=count,
        total=number("total", "of"),
        elapsed=Clock((), tuple(found.span(part) for part in ("hour", "minute", "second") if found[part])),
        pace=(Role.PERIOD if found["unit"].startswith("s/") else Role.RATE, rate) if rate else None,
    )


def is_transfer(line: str) -> bool:
    return bool(_BYTES_OR_SCALED.search(line))


def counts_other_work(description: str) -> bool:
    """Say whether a bar's description names something other than training."""
    return bool(_OTHER_WORK.search(description))
