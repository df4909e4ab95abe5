"""The Kafka worker. A record's path: fetching, batching, decoding, judging, publishing, offsets.

`delivery` holds the order of those steps, and `pipeline` the clients that carry them out.
"""

from toxsieve.stream.app import run_worker
from toxsieve.stream.sampling import Sampler
from toxsieve.stream.status import Health, serve_status

__all__ = ["Health", "Sampler", "run_worker", "serve_status"]
