"""What the demo shows. Comments are strangers' text, so they are never read as markup."""

import heapq
import statistics
from collections import Counter
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from toxsieve.demo.traffic import Answer
from toxsieve.records import SUBTYPES, TOXICITY

MOST_TOXIC_ROWS = 10
SHOWN_CHARACTERS = 140
SUBTYPE_SHOWN_FROM = 0.5
COLOURS = {"allow": "green", "review": "yellow", "block": "red"}


class Tally:
    """Counts any number of answers in constant memory."""

    def __init__(self) -> None:
        self.actions: Counter[str] = Counter()
        self.escalated = 0
        self._most_toxic: list[tuple[float, int, Answer]] = []

    def add(self, answer: Answer) -> None:
        self.actions[_action(answer)] += 1
        if answer.verdict and answer.verdict["stage"] == "ensemble":
            self.escalated += 1

    def rank(self, answer: Answer) -> None:
        if answer.verdict and answer.verdict["flagged"]:
            entry = (_scores(answer)[TOXICITY], -self.actions.total(), answer)
            self._most_toxic = heapq.nlargest(MOST_TOXIC_ROWS, [*self._most_toxic, entry])

    def most_toxic(self) -> list[Answer]:
        return [answer for _, _, answer in self._most_toxic]


def print_verdicts(console: Console, answers: Iterable[Answer]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("id", max_width=12, no_wrap=True)
    table.add_column("comment", overflow="fold")
    table.add_column("action", no_wrap=True)
    table.add_column("toxicity", justify="right", no_wrap=True)
    table.add_column("notes")
    for answer in answers:
        action, scores = _action(answer), _scores(answer)
        table.add_row(
            _inert(str(answer.comment.id)),
            _inert(answer.comment.text or ""),
            Text(action, COLOURS.get(action, "dim")),
            f"{scores[TOXICITY]:.2f}" if scores else "",
            _notes(answer),
        )
    console.print(table)


def print_figures(console: Console, tally: Tally, seconds: float, singly: list[Answer]) -> None:
    total = tally.actions.total()
    actions = ", ".join(f"{count:,} {action}" for action, count in tally.actions.most_common())
    latency = statistics.median(answer.seconds for answer in singly)
    console.print(f"Verdicts: {actions}; {tally.escalated / total:.1%} went to the ensemble")
    console.print(
        f"Rate:     {total / seconds:,.0f} comments a second ({total:,} in {seconds:.2f} s)"
    )
    console.print(
        f"Latency:  {latency * 1000:.0f} ms from comment to verdict "
        f"(median of {len(singly)} sent one at a time)"
    )


def _action(answer: Answer) -> str:
    return answer.verdict["action"] if answer.verdict else "dead letter"


def _scores(answer: Answer) -> dict[str, float]:
    return (answer.verdict["scores"] if answer.verdict else None) or {}


def _notes(answer: Answer) -> str:
    if answer.verdict is None:
        return "no text"
    if "reason" in answer.verdict:
        return answer.verdict["reason"]
    scores = _scores(answer)
    return ", ".join(label for label in SUBTYPES if scores.get(label, 0) >= SUBTYPE_SHOWN_FROM)


def _inert(text: str) -> Text:
    """One short line, without the control characters that a terminal would obey."""
    line = " ".join(text.split())
    if len(line) > SHOWN_CHARACTERS:
        line = line[: SHOWN_CHARACTERS - 1] + "…"
    return Text("".join(character if character.isprintable() else "�" for character in line))
