"""The general reader: works out what one line holds. It runs once for each shape of line."""

import re
from collections.abc import Iterator

from benchtui.parsers.training import bars, names, rows
from benchtui.parsers.training.events import is_finish, is_memory_report
from benchtui.parsers.training.fields import Fields
from benchtui.parsers.training.layout import Clock, Column, Layout, Metric, Number, Reading, Role
from benchtui.parsers.training.masks import BLANK, Masked, mask
from benchtui.parsers.training.producers import Dialects, Producer
from benchtui.parsers.training.tokens import Token, tokenise

KEYWORDS = (
    *(
        "loss",
        "cost",
        "step",
        "iter",
        "epoch",
        "batch",
        "episode",
        "update",
        "it/s",
        "s/it",
        "%|",
        "reward",
        "accuracy",
    ),
    *("acc:", "acc=", "acc@", "ppl", "perplexity", "bleu", "val", "test", "train", "lr:", "lr=", "entropy"),
    *names.FOREIGN_LOSSES,
    *names.FOREIGN_COUNTERS,
)
"""A line is analysed if it holds one of these, a producer's sign or a named label, or if it is little but numbers."""

LONGEST_RECORD = 32_000
_MOST_PROSE_WORDS = 8
_WORDS_A_NUMBER = 6
_SURE_WORDS = ("loss", "cost", "%|", *names.FOREIGN_LOSSES)
_NUMBER = re.compile(r"\d[\d.]*")

_TAB = re.compile(r"\t(?=([ \t]*[-+]?\d))|\t")  # it parts two fields, unless a value follows
_NOT_OUTPUT = re.compile(
    r"(?P<source_code>\b(?:print|format|range|write|append|info|add_argument)\(|^[\x01 ]*(?:def|return|assert|raise|elif|import)\b"
    r"|^[\x01 ]*(?:if|for|while) .*:$|File \")"
    r"|(?P<a_command>^\++ |(?<!\S)--[a-z][\w.-]+[ =].*--[a-z])"
    r"|(?P<an_error_or_warning>\b[A-Z]\w+(?:Error|Exception|Warning): )"
    r"|(?P<a_closing_summary>^[\x01 ]*wandb: |^[\x01 ]*(?:train|eval)_\w+ {2,}= )"
)
_MESSAGE = re.compile(
    r"(?P<a_checkpoint_message>checkpoint|ckpt|\bsav(?:e|ed|ing)\b|improve|\bresum|\brestor|\bload(?:ed|ing)\b|保存|加载)"
    r"|(?P<a_best_or_final_figure>(?<![a-z])(?:best|final|lowest|minimum)(?![a-z])|early.?stop|最佳|最优|最终)"
    r"|(?P<a_scaler_message>overflow|skipping|reducing)"
    r"|(?P<warm_up>warm.?up.?(?:step|iter))",
    re.I,
)
_SUMMARY = re.compile(r"\b(?:averaged?|summary|stats|results?|finished|done|completed?|ended|end)\b|结束|完成", re.I)
_CONFIGURATION = re.compile(
    r"Namespace\(|(?:Config|Arguments|Args)\(|^[\x01 ]*# |\b(?:seed|num_workers|output_dir|save_dir|data_dir)['\"]? ?[:=]"
    r"|\b(?:True|False)\b.*\b(?:True|False|None)\b|(?i:config|hyper.?param|\bargs\b|settings|options)"
)
_PLAN = re.compile(
    r"(?i)(?:^\W*(?:(?:start|starting|begin|beginning|will) )?train(?:ing)? (?:\w+ )?for|\bmax:) (?P<count>\d+(?:,\d{3})*)"
    r" (?:steps|iterations|iters|(?P<epochs>epochs))\b"
)
_PHASE_PAIR = re.compile(r"\b(?:mode|phase|split|stage|type|prefix)['\"]? ?[:=] ?['\"]?(val|eval|test|dev)", re.I)
_HEADING_WORDS = frozenset(
    [
        "start",
        "starting",
        "started",
        "begin",
        "beginning",
        "running",
        "now",
        "on",
        "of",
        "at",
        "train",
        "training",
        "for",
        "the",
        "current",
        "fold",
    ]
)


def analyse(line: str, dialects: Dialects) -> list[Reading]:
    """Return a clean line's records: most often one or none, and two where one is glued to a bar."""
    if _is_prose(line, dialects):
        return []
    line = _TAB.sub(lambda tab: " " if tab[1] is not None else BLANK, line[:LONGEST_RECORD])
    drawn = bars.find_bars(line)
    if not drawn:
        reading = None if bars.is_transfer(line) else _read(line, dialects)
        return [reading] if reading else []
    end = drawn[-1].end
    glued = _read(BLANK * end + line[end:], dialects) if line[end:].strip() else None
    return [reading for reading in (*(_read_bar(line, bar, dialects) for bar in drawn), glued) if reading]


def _is_prose(line: str, dialects: Dialects) -> bool:
    """Turn away sentences, such as a model's output, before the costly work: they never repeat."""
    numbers = len(_NUMBER.findall(line, 0, LONGEST_RECORD))
    if numbers and len(line[:LONGEST_RECORD].split()) <= _WORDS_A_NUMBER * (numbers + 1):
        return False
    lower = line[:LONGEST_RECORD].lower()
    return not any(word in lower for word in (*_SURE_WORDS, *dialects.aliases))


def _read(line: str, dialects: Dialects) -> Reading | None:
    masked = mask(line)
    producer = dialects.producer_of(line)
    if not (producer and producer.pattern) and (table := rows.read_header(masked.text) or rows.read_row(masked.text)):
        return table
    fields = _fields(line, masked, producer, dialects)
    if plan := _PLAN.search(masked.text):
        role = Role.PLANNED_EPOCHS if plan["epochs"] else Role.PLANNED_STEPS
        return _reading(Layout("aside", tag="the plan"), {role: Number(plan.span("count"), signed=False)})
    if reason := _reason_to_set_aside(line, masked.text, fields):
        return _aside(reason, fields)
    if not _holds_a_record(fields):
        planned = {
            role: fields.columns[role] for role in (Role.PLANNED_STEPS, Role.PLANNED_EPOCHS) if role in fields.columns
        }
        return _reading(Layout("aside", tag="the plan"), dict(planned.items())) if planned else None
    return _record(fields, masked, masked.clock)


def _read_bar(line: str, bar: bars.Bar, dialects: Dialects) -> Reading | None:
    masked = mask(bar.text)
    fields = _fields(bar.text, masked, dialects.producer_of(line[: bar.end]), dialects)
    if not any(metric.known for metric in fields.metrics):
        if fields.phase in ("val", "test") or bars.counts_other_work(fields.lead + fields.prose):
            return None
        fields.columns = {column: number for column, number in fields.columns.items() if isinstance(column, Role)}
    # A bar over epochs may be described as "Epoch 3/10": then its count is no step within that epoch.
    if not (Role.EPOCHS in fields.columns and bar.total and _same(line, fields.columns[Role.EPOCHS], bar.total)):
        if fields.counter == "batch" and Role.TOTAL not in fields.columns:  # the bar counts the same, out of a total
            fields.counter = ""
        fields.offer_step("bar", bar.done, bar.total)
    if bar.pace:
        fields.columns[bar.pace[0]] = bar.pace[1]
    return _record(fields, masked, masked.clock or bar.elapsed, on_bar=True)


def _same(line: str, one: Number, other: Number) -> bool:
    return line[slice(*one.span)] == line[slice(*other.span)]


def _fields(line: str, masked: Masked, producer: Producer | None, dialects: Dialects) -> Fields:
    text = masked.text
    named = list(_named_tokens(line, producer))
    for token in named:
        start, end = token.number.span
        text = text[:start] + BLANK * (end - start) + text[end:]
    tokens, rest = tokenise(text)
    tokens = named + [token for token in tokens if token.label or token.unit != "%"]
    phase = _PHASE_PAIR.search(text)
    fields = Fields(producer, dialects.aliases, names.phase_of(phase[1]) if phase else None)
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        fields.take(token, following)
    fields.settle()
    fields.prose += f" {rest}"
    if not fields.metrics:
        fields.lead += f" {rest}"
    return fields


def _named_tokens(line: str, producer: Producer | None) -> Iterator[Token]:
    found = producer.pattern.search(line) if producer and producer.pattern else None
    for name, text in found.groupdict().items() if found else ():
        if found and text:
            start, end = found.span(name)
            digits = text.lstrip("+-")
            yield Token(Number((end - len(digits), end)), digits, "", name, (start, start), "", None, True, False)


def _reason_to_set_aside(line: str, text: str, fields: Fields) -> str | None:
    if is_finish(line):
        return "a closing summary"
    if is_memory_report(line):
        return "a memory report"
    found = _NOT_OUTPUT.search(text) or _MESSAGE.search(fields.lead)
    return found.lastgroup.replace("_", " ") if found and found.lastgroup else None


def _aside(reason: str, fields: Fields) -> Reading | None:
    """A message that opens with its epoch still tells which epoch it is."""
    kept: dict[Column, Number] = {}
    if Role.EPOCH in fields.columns and next(iter(fields.columns)) is Role.EPOCH and fields.opens_with_counter:
        kept[Role.EPOCH] = fields.columns[Role.EPOCH]
    if Role.PLANNED_STEPS in fields.columns and reason != "source code":
        kept[Role.PLANNED_STEPS] = fields.columns[Role.PLANNED_STEPS]
    worth_telling = any(metric.known for metric in fields.metrics)
    return _reading(Layout("aside", tag=reason), kept) if kept or worth_telling else None


def _holds_a_record(fields: Fields) -> bool:
    counted = Role.STEP in fields.columns or Role.EPOCH in fields.columns
    prose = set(names.words(fields.prose))
    if not fields.metrics:
        return counted and (prose <= _HEADING_WORDS or (fields.opens_with_counter and not fields.counter))
    if any(metric.known for metric in fields.metrics):
        return len(prose) <= _MOST_PROSE_WORDS or any(metric.shared for metric in fields.metrics)
    return len(prose) <= 2 if counted else not prose and len(fields.columns) == 1


def _record(fields: Fields, masked: Masked, clock: Clock | None, on_bar: bool = False) -> Reading:
    columns, metrics = fields.columns, fields.metrics
    if masked.rank:
        columns.setdefault(Role.RANK, Number(masked.rank, signed=False))
    heading = fields.lead.partition("\x02")[0]
    layout = Layout(
        "bar" if on_bar and not metrics else "record",
        counter=fields.counter,
        tag=" ".join(word for word in names.words(heading) if word.isalpha() and word != "eta")[:40]
        if '"' not in heading
        else "",
        validation=_is_validation(metrics, fields),
        summary=fields.counter in ("", "pair") and bool(_SUMMARY.search(heading)),
        doubtful=bool(_CONFIGURATION.search(masked.text)),
        producer=fields.producer.name if fields.producer else None,
    )
    return _reading(layout, columns, None if Role.TIME in columns else clock)._replace(labels=tuple(fields.labels))


def _is_validation(metrics: list[Metric], fields: Fields) -> bool:
    known = [metric for metric in metrics if metric.known and metric.shared in (None, "loss", "val_loss")]
    if not known:
        return fields.phase in ("val", "test")
    return all(metric.shared == "val_loss" or names.phase_of(metric.name) in ("val", "test") for metric in known)


def _reading(layout: Layout, columns: dict[Column, Number], clock: Clock | None = None) -> Reading:
    order = (*columns, Role.TIME) if clock else tuple(columns)
    return Reading(layout.with_columns(order), tuple(columns.values()), clock)
