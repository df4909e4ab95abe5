"""The Kafka worker. A record's path: batching, decoding, judging, publishing, then its commit.

`delivery` holds the order of those steps, and `pipeline` the clients that carry them out.
"""

from toxsieve.stream.app import run_worker

__all__ = ["run_worker"]
