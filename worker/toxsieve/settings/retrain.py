from typing import Annotated, Literal

from msgspec import Meta

from toxsieve.settings.base import Settings
from toxsieve.settings.worker import MetricsHost, MetricsPort

PseudoLabelMethod = Literal["soft", "weighted", "confident", "none"]


class RetrainSettings(Settings, frozen=True, kw_only=True):
    pseudo_labels: Annotated[
        PseudoLabelMethod,
        Meta(description="Which stream rows teach: soft (all), weighted, confident or none."),
    ] = "soft"
    seed: Annotated[int, Meta(ge=0, description="Seeds a round's batches and dropout.")] = 0
    keep_snapshots: Annotated[
        int, Meta(ge=0, description="After a round, prune to this many snapshots; 0 keeps all.")
    ] = 0
    pushgateway: Annotated[
        str | None, Meta(description="URL of a Pushgateway that gets each round's metrics.")
    ] = None
    metrics_port: MetricsPort = None
    metrics_host: MetricsHost = "127.0.0.1"
