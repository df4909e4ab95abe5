"""Loopback ports for the servers that tests start."""

import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

START_SECONDS = 180

# Never through a proxy that the environment names.
http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_ports(*wanted: int) -> list[int]:
    """A different free port for each 0."""
    servers = [socket.create_server(("127.0.0.1", port)) for port in wanted]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


def comes_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return True
        time.sleep(0.2)
    return False
