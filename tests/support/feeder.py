"""Steady traffic: each comment is due at its own time, however late the last one was."""

import threading
import time
from collections.abc import Sequence

from confluent_kafka import Producer

from tests.support.worker import Deployment, comment

# Longer than any outage that a run causes.
DELIVERY_SECONDS = 900


class Feeder:
    def __init__(
        self,
        deployment: Deployment,
        texts: Sequence[str],
        rate: float,
        total: float = float("inf"),
        first: int = 0,
    ) -> None:
        """Sends the ids from `first` up to `total`."""
        self.sent = self._first = first
        self._errors: list[object] = []
        self._topic, self._texts, self._rate, self._total = deployment.comments, texts, rate, total
        self._producer = Producer(
            deployment.client.config
            | {
                "enable.idempotence": True,
                "linger.ms": 0,
                "message.timeout.ms": DELIVERY_SECONDS * 1000,
                "queue.buffering.max.messages": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._errors.append(error),
            }
        )
        self._producer.list_topics(self._topic)  # Connects before the clock starts.
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._feed, daemon=True)
        self.started = time.time()
        self._thread.start()

    def due(self, number: int) -> float:
        return self.started + (number - self._first) / self._rate

    def stop(self) -> int:
        self._stopped.set()
        return self.finish()

    def finish(self) -> int:
        """Waits until the broker has confirmed every comment, and returns their number."""
        self._thread.join()
        if self._producer.flush(DELIVERY_SECONDS) or self._errors:
            raise RuntimeError(f"could not write to {self._topic}: {self._errors[:1]}")
        return self.sent

    def _feed(self) -> None:
        while self.sent < self._total:
            if self._stopped.wait(max(0.001, self.due(self.sent) - time.time())):
                return
            now = time.time()
            while self.sent < self._total and self.due(self.sent) <= now:
                number = self.sent
                text = self._texts[number % len(self._texts)]
                key, value = comment(number, text, b"%d" % number)
                self._producer.produce(self._topic, value, key)
                self.sent += 1
