"""Times `forward` beside `kubectl port-forward`, on a real Connect server. Run by hack/bench.sh."""

import re
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from pathlib import Path

from pyspark.sql import SparkSession

CONNECTIONS = 200
TUNNELS = {
    "ours": ["kubectl-sparkops", "forward", "--local-port=0"],
    "kubectl": ["kubectl", "port-forward", "pod/demo-server", ":15002", ":4040"],
}
# A file of the UI's that Jetty serves from memory.
ASSET = b"GET /static/vis-timeline-graph2d.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n"


class Tunnel:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.pid = process.pid
        ports: list[int] = []
        while len(ports) < 2 and process.stdout:
            ports += map(int, re.findall(r"(?:localhost|127\.0\.0\.1):(\d+)", process.stdout.readline()))
        self.spark = SparkSession.builder.remote(f"sc://localhost:{ports[0]}").create()
        self.ui = ("127.0.0.1", ports[1])

    def peak_mib(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:15])) / 100


@contextmanager
def opened(words: list[str]) -> Iterator[Tunnel]:
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield Tunnel(process)
        finally:
            process.terminate()


def large_result(tunnel: Tunnel) -> int:
    rows = tunnel.spark.range(0, 200_000, 1, 20).selectExpr("repeat('x', 1000 + cast(id % 2 as int))")
    return int(rows.toArrow().nbytes)


def download(connection: socket.socket, times: int) -> int:
    total = 0
    with connection.makefile("rb") as answers:
        for _ in range(times):
            connection.sendall(ASSET)
            head = b"".join(takewhile(lambda line: line != b"\r\n", answers))
            size = int(head.lower().split(b"content-length:")[1].split()[0]) if b" 200 " in head else 0
            if size == 0 or len(answers.read(size)) != size:
                raise ConnectionError("the answer is not whole")
            total += size
    return total


def one_connection(tunnel: Tunnel) -> int:
    with socket.create_connection(tunnel.ui, timeout=30) as connection:
        return download(connection, 400)


def many_connections(tunnel: Tunnel) -> int:
    with ExitStack() as stack:

        def connect(_: int) -> tuple[socket.socket, int]:
            connection = stack.enter_context(socket.create_connection(tunnel.ui, timeout=30))
            return connection, download(connection, 1)

        # Jetty's accept queue holds 50, and the pod's kernel stalls whatever overflows it.
        with ThreadPoolExecutor(40) as pool:
            connections, sizes = zip(*pool.map(connect, range(CONNECTIONS)), strict=True)
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            return int(sum(sizes) + sum(pool.map(lambda connection: download(connection, 1), connections)))


def compare(title: str, load: Callable[[Tunnel], int], rounds: int, pause: float = 0) -> None:
    """The two take turns. The first round warms the server up, and is not counted."""
    with ExitStack() as stack:
        tunnels = {name: stack.enter_context(opened(words)) for name, words in TUNNELS.items()}
        rates: dict[str, list[float]] = {name: [] for name in tunnels}
        for number in range(rounds + 1):
            for name in sorted(tunnels, reverse=number % 2 == 0):
                start = time.monotonic()
                try:
                    rate = load(tunnels[name]) / 1e6 / (time.monotonic() - start)
                    if number > 0:
                        rates[name].append(rate)
                except OSError as error:
                    print(f"{title:<24} {name} failed round {number}, which is left out: {error}", flush=True)
                time.sleep(pause)
        figures = {
            "MB/s": [statistics.median(rates[name]) for name in tunnels],
            "peak MiB": [tunnel.peak_mib() for tunnel in tunnels.values()],
            "CPU s": [tunnel.cpu_seconds() for tunnel in tunnels.values()],
        }
        for tunnel in tunnels.values():
            tunnel.spark.stop()
    for unit, (ours, theirs) in figures.items():
        print(f"{title:<24} {unit:<9} ours {ours:7.1f}  kubectl {theirs:7.1f}  ratio {ours / theirs:.2f}", flush=True)


if __name__ == "__main__":
    compare("a result of 200 MB", large_result, 31)
    compare("one busy connection", one_connection, 7)
    # A closed connection lasts another 2 s, and would count towards the next round.
    compare(f"{CONNECTIONS} connections", many_connections, 5, pause=3)
