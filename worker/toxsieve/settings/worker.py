from typing import Annotated

from msgspec import Meta

from toxsieve.errors import SettingsError
from toxsieve.settings.broker import BROKERS, Addresses, BrokerSettings, Topic
from toxsieve.settings.scoring import Explain
from toxsieve.settings.secrets import FROM_VARIABLE

DottedPath = Annotated[str, Meta(pattern=r"^[^.]+(\.[^.]+)*$")]
# With no user or password in it, because messages repeat it.
Url = Annotated[str, Meta(pattern=r"^https?://[\w.\[\]:-]+(/[^@?#\s]*)?$")]
Share = Annotated[float, Meta(ge=0, le=1)]
Port = Annotated[int, Meta(ge=0, le=65535)]
MetricsPort = Annotated[
    Port | None, Meta(description="Port for /metrics and a worker's probes; 0 picks one.")
]
MetricsHost = Annotated[str, Meta(description="Address that it binds to.")]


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
    community_field: Annotated[
        DottedPath, Meta(description="Field that names the community, for the policy.")
    ] = "community"
    author_field: Annotated[
        DottedPath, Meta(description="Field that names the author, whom samples hold as a hash.")
    ] = "author"
    do_not_store_field: Annotated[
        DottedPath, Meta(description="Field that keeps a comment out of the samples.")
    ] = "do_not_store"
    schema_registry_url: Annotated[
        Url | None, Meta(description="Read framed Avro and JSON with this Schema Registry.")
    ] = None
    schema_registry_ca_file: Annotated[
        str | None, Meta(description="PEM file of authorities to trust for it.")
    ] = None
    schema_registry_username: Annotated[str | None, Meta(description="Its user.")] = None
    schema_registry_password: Annotated[
        str | None, Meta(description=f"That user's password. {FROM_VARIABLE}")
    ] = None
    schema_registry_password_file: Annotated[
        str | None, Meta(description="A file that holds it.")
    ] = None
    max_dead_letter_share: Annotated[
        Share, Meta(description="Stop when more of the recent records cannot be judged.")
    ] = 0.5
    sample: Annotated[
        bool, Meta(description="Copy some comments, with their text, for the trainer.")
    ] = False
    sample_share: Annotated[
        Share, Meta(description="Share of comments drawn by hash, beside the escalated ones.")
    ] = 0.02
    sample_rate: Annotated[
        float, Meta(gt=0, le=1e6, description="Most samples a second, half of each kind.")
    ] = 5
    explain: Explain = False
    only_flagged: Annotated[bool, Meta(description="Publish every verdict but `allow`.")] = False
    metrics_port: MetricsPort = None
    metrics_host: MetricsHost = "127.0.0.1"
    stall_seconds: Annotated[
        int, Meta(ge=5, description="Time with work but no progress that counts as a stall.")
    ] = 120
    batch_size: Annotated[int, Meta(ge=1, description="Records that close a batch.")] = 256
    batch_bytes: Annotated[int, Meta(ge=1, description="Bytes that close a batch.")] = 131_072
    batch_wait_ms: Annotated[
        int, Meta(ge=0, description="How long a batch fills, for each one ahead of it.")
    ] = 4
    fetch_wait_ms: Annotated[
        int, Meta(ge=1, le=1_000, description="How long a broker may hold an empty fetch.")
    ] = 100
    session_timeout_ms: Annotated[
        int,
        Meta(ge=1000, le=3_600_000, description="Silence after which a worker loses partitions."),
    ] = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_own_topics()

    def require_own_topics(self, *others: str) -> None:
        topics = [self.input_topic, self.output_topic, self.dead_letter_topic, *others]
        if len(set(topics)) < len(topics):
            raise SettingsError(f"the worker's topics must differ: {', '.join(topics)}")
