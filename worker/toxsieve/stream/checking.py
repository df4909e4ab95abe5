"""What `toxsieve check` asks of Kafka. No check creates, writes or commits anything."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import CoordinatorNotAvailableError, for_code

from toxsieve.errors import BrokerError, InputError, SettingsError
from toxsieve.kafka import author_key, connected, read_topic
from toxsieve.settings import LearningSettings, WorkerSettings
from toxsieve.stream import topics
from toxsieve.stream.clients import admin_client
from toxsieve.stream.decoding import CommentDecoder
from toxsieve.stream.sampling import NEEDS_KEY
from toxsieve.stream.unreadable import Cause, UnreadableRecord, advice

Answer = TypeVar("Answer")

_COORDINATOR_TRIES = 20
RECORDS_TO_TRY = 200


class Checks:
    """Each check says what it found, or raises a ToxsieveError that says what to mend."""

    def __init__(
        self, settings: WorkerSettings, learning: LearningSettings, registry: str | None
    ) -> None:
        self._settings = settings
        self._learning = learning
        self._registry = registry
        self._existing: topics.Topics = {}

    def broker(self) -> str:
        cluster = self._ask(lambda admin: admin.describe_cluster())
        return f"a cluster of {len(cluster['brokers'])} answers over {self._settings.protocol}"

    def input(self) -> str:
        """The later checks need this one to have passed."""
        self._existing = self._ask(lambda admin: topics.existing_topics(admin, self._settings))
        topic = self._settings.input_topic
        return f"'{topic}' has {len(self._existing[topic])} partitions"

    def group(self) -> str:
        group = self._settings.group

        async def find(admin: Any) -> None:
            # A new cluster has no coordinator until this very question has made one.
            for _ in range(_COORDINATOR_TRIES - 1):
                with suppress(CoordinatorNotAvailableError):
                    await admin.find_coordinator(group)
                    return
                await asyncio.sleep(0.5)
            await admin.find_coordinator(group)

        self._ask(find)
        return f"'{group}' may be used"

    def outputs(self) -> str:
        return self._exist_or_can_be_made(topics.output_topics(self._settings, self._existing))

    def records(self) -> str:
        """Tries the newest records, which show what the producers write today."""
        decoder = CommentDecoder(self._settings)
        if decoder.schemas:
            decoder.schemas.ping()
        newest = read_topic(self._settings, self._settings.input_topic, last=RECORDS_TO_TRY)
        values = (record for record in newest if record.value is not None)
        tried, causes = 0, Counter[Cause]()
        for record in islice(values, 10 * RECORDS_TO_TRY):
            tried += 1
            try:
                decoder.decode(record)
            except UnreadableRecord as error:
                causes[error.cause] += 1
        if causes.total() > self._settings.max_dead_letter_share * tried:
            ((cause, _),) = causes.most_common(1)
            raise InputError(
                f"{causes.total()} of the newest {tried} cannot be read, "
                f"mostly for {cause}: {advice(cause)}"
            )
        return f"{tried - causes.total()} of the newest {tried} can be read"

    def sampling(self) -> str:
        learning = self._learning
        self._settings.require_own_topics(learning.samples_topic, learning.feedback_topic)
        if author_key(learning, self._registry) is None and self._registry is None:
            raise SettingsError(NEEDS_KEY)
        if learning.samples_topic in self._existing:
            self._ask(lambda admin: topics.require_expiry(admin, learning))
        if (feedback := learning.feedback_topic) in self._existing:
            config = self._ask(lambda admin: topics.topic_config(admin, feedback))
            if "delete" in config.get("cleanup.policy", "") and config["retention.ms"] != "-1":
                raise BrokerError(f"'{feedback}' will lose moderators' labels: set retention.ms=-1")
        replicas = topics.replicas(self._settings, self._existing)
        return self._exist_or_can_be_made(topics.learning_topics(learning, replicas))

    def _exist_or_can_be_made(self, wanted: Sequence[NewTopic]) -> str:
        missing = [topic for topic in wanted if topic.name not in self._existing]
        can_create = self._ask(topics.has_controller)
        if missing and can_create:
            answer = self._ask(lambda admin: admin.create_topics(missing, validate_only=True))
            for name, code, *_ in answer.topic_errors:
                if code:
                    raise BrokerError(
                        f"create the topic '{name}', or grant access to it: "
                        f"Kafka would not let the worker ({for_code(code).__name__})"
                    )
        return ", ".join(
            f"'{topic.name}' {'will be created' if topic in missing else 'exists'}"
            for topic in wanted
        )

    def _ask(self, question: Callable[[AIOKafkaAdminClient], Awaitable[Answer]]) -> Answer:
        async def ask() -> Answer:
            async with connected(admin_client(self._settings), self._settings) as admin:
                return await question(admin)

        return asyncio.run(ask())
