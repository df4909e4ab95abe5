from typing import Annotated

from msgspec import Meta

from toxsieve.errors import SettingsError
from toxsieve.settings.broker import BROKERS, Addresses, BrokerSettings, Topic

DottedPath = Annotated[str, Meta(pattern=r"^[^.]+(\.[^.]+)*$")]
Port = Annotated[int, Meta(ge=0, le=65535)]


class WorkerSettings(BrokerSettings, frozen=True, kw_only=True):
    brokers: Annotated[Addresses, BROKERS]
    group: Annotated[
        str, Meta(min_length=1, description="Consumer group. Workers in one share the partitions.")
    ] = "toxsieve"
    input_topic: Annotated[Topic, Meta(description="Topic of comments.")] = "comments"
    output_topic: Annotated[Topic, Meta(description="Topic for verdicts.")] = "toxicity-flags"
    dead_letter_topic: Annotated[
        Topic, Meta(description="Topic for records that cannot be read.")
    ] = "comments-dead-letter"
    text_field: Annotated[
        DottedPath, Meta(description="Field that holds the text; may be a dotted path.")
    ] = "text"
    id_field: Annotated[
        DottedPath, Meta(description="Field that holds the id; may be a dotted path.")
    ] = "id"
    only_flagged: Annotated[bool, Meta(description="Publish every verdict but `allow`.")] = False
    metrics_port: Annotated[
        Port | None, Meta(description="Serve /metrics on this port; 0 picks a free one.")
    ] = None
    metrics_host: Annotated[str, Meta(description="Address that /metrics binds to.")] = "127.0.0.1"
    batch_size: Annotated[int, Meta(ge=1, description="Records that close a batch.")] = 256
    batch_bytes: Annotated[int, Meta(ge=1, description="Bytes that close a batch.")] = 131_072
    batch_wait_ms: Annotated[
        int, Meta(ge=0, description="How long a batch waits for more after its first record.")
    ] = 2
    fetch_wait_ms: Annotated[
        int, Meta(ge=1, le=10_000, description="How long a broker may hold an empty fetch.")
    ] = 100
    session_timeout_ms: Annotated[
        int,
        Meta(ge=1000, le=3_600_000, description="Silence after which a worker loses partitions."),
    ] = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({self.input_topic, self.output_topic, self.dead_letter_topic}) < 3:
            raise SettingsError("--input-topic, --output-topic and --dead-letter-topic must differ")
