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
    sessions: int = 0
    longest_wait: float = 0  # For a new session's first answer.
    failed: list[str] = field(default_factory=list)  # The error of each session that was lost.


@contextmanager
def spark_client(load: str, url: str, env: dict[str, str] | None = None) -> Iterator[Tally]:
    """spark_client.py names the loads. The tally is whole once the block has ended."""
    words = [f"{os.environ['LAB']}/spark/bin/python", "-B", str(Path(__file__).with_name("spark_client.py")), load, url]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, env={**os.environ, **(env or {})}) as client:
        try:
            assert client.stdout is not None and client.stdout.readline() == "ready\n"
            yield (tally := Tally())
            vars(tally).update(json.loads(client.communicate(timeout=300)[0]))
        finally:
            client.kill()


NOTEBOOK = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
print(spark.sql("select 'ready'").first()[0], flush=True)
sys.stdin.read()
"""


@contextmanager
def open_notebook(url: str) -> Iterator[subprocess.Popen[str]]:
    """It has run one query, and is killed at the end. If its input is closed first, it exits without stop()."""
    words = [f"{os.environ['LAB']}/spark/bin/python", "-c", NOTEBOOK, url]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as notebook:
        try:
            assert notebook.stdout is not None and notebook.stdout.readline() == "ready\n"
            yield notebook
        finally:
            notebook.kill()
