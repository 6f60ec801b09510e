"""Steady load on a Spark Connect server, from a real PySpark client in a process of its own."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Tally:
    calls: int = 0
    longest_wait: float = 0  # For a new session's first answer.
    told: int = 0  # That the session has changed, before anything ran.
    failed: list[str] = field(default_factory=list)  # Every other error, and any in a query that had begun.


@contextmanager
def spark_client(load: str, url: str, env: dict[str, str] | None = None) -> Iterator[Tally]:
    """It opens new sessions, or runs queries in one. The tally is whole once the block has ended."""
    words = [f"{os.environ['LAB']}/spark/bin/python", "-B", str(Path(__file__).with_name("spark_client.py")), load, url]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, env={**os.environ, **(env or {})}) as client:
        try:
            assert client.stdout is not None and client.stdout.readline() == "ready\n"
            yield (tally := Tally())
            vars(tally).update(json.loads(client.communicate(timeout=300)[0]))
        finally:
            client.kill()
