"""The metrics of verdicts, the same for the worker and the HTTP server."""

from collections import Counter as Tally
from collections.abc import Sequence
from itertools import product

from prometheus_client import Counter

from toxsieve.records import Verdict
from toxsieve.scoring.histogram import BulkHistogram

COMMENTS = Counter("toxsieve_comments", "Comments judged.", ["action", "stage"])
TOXICITY = BulkHistogram(
    "toxsieve_toxicity_score", "Comments' toxicity.", [0.01, 0.05, *(n / 10 for n in range(1, 11))]
)

# A series that starts at zero lets a rate see its first increase.
for _labels in product(("allow", "review", "block"), ("first", "ensemble")):
    COMMENTS.labels(*_labels)


def count_verdicts(verdicts: Sequence[Verdict]) -> None:
    for (action, stage), count in Tally([(v["action"], v["stage"]) for v in verdicts]).items():
        COMMENTS.labels(action, stage or "none").inc(count)
    TOXICITY.observe([verdict["scores"]["toxicity"] for verdict in verdicts if verdict["scores"]])
