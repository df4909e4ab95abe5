"""Times `toxsieve serve`: single-comment requests on many connections, and one at a time.

python -m benchmarks.requests_per_second FILE [--connections 64] [--seconds 10]
"""

import argparse
import asyncio
import json
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np

from benchmarks.rig import read_texts
from tests.support.server import running_server

BODIES = {
    "/v1/score": lambda text: {"text": text},
    "/v1alpha1/comments:analyze": lambda text: {
        "comment": {"text": text},
        "requestedAttributes": {"TOXICITY": {}},
    },
}


async def load(url: str, bodies: list[bytes], connections: int, seconds: float) -> list[float]:
    """Each answered request's time."""
    times, remaining, end = [], cycle(bodies), time.perf_counter() + seconds

    async def call_repeatedly(session: aiohttp.ClientSession) -> None:
        while (started := time.perf_counter()) < end:
            async with session.post(url, data=next(remaining)) as response:
                await response.read()
            if response.status == 200:
                times.append(time.perf_counter() - started)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(call_repeatedly(session) for _ in range(connections)))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--connections", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    texts = read_texts(arguments.file)
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        for path, body in BODIES.items():
            bodies = [json.dumps(body(text)).encode() for text in texts]
            for count in (arguments.connections, 1):
                times = asyncio.run(load(server.url + path, bodies, count, arguments.seconds))
                median, slow = np.quantile(times, [0.5, 0.99]) * 1000
                rate = len(times) / arguments.seconds
                print(
                    f"{path}, {count}: {rate:,.0f} a second, p50 {median:.1f} ms, p99 {slow:.1f} ms"
                )


if __name__ == "__main__":
    main()
