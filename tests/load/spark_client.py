"""A real PySpark client under steady load. Usage: spark_client.py sessions|queries URL

It prints "ready" after its first success, and its tally as JSON once its input is closed.
"""

import json
import select
import sys
import time
import warnings
from dataclasses import asdict

from load_spark import Tally
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession


class Client:
    def __init__(self, url: str) -> None:
        self.url = url
        self.tally = Tally()
        self.session: SparkSession | None = None
        self.has_begun = False

    def connect(self) -> SparkSession:
        start = time.monotonic()
        session = SparkSession.builder.remote(self.url).create()
        session.conf.get("spark.app.name")
        self.tally.longest_wait = max(self.tally.longest_wait, time.monotonic() - start)
        return session

    def open_session(self) -> None:
        self.connect().stop()

    def run_query(self) -> None:
        """Its first row comes at once, and proves that it runs. The second takes a second."""
        self.session = self.session or self.connect()
        rows = self.session.range(0, 2, 1, 2).selectExpr("reflect('java.lang.Thread', 'sleep', id * 1000)")
        for _ in rows.toLocalIterator():
            self.has_begun = True

    def call(self, runs_query: bool) -> None:
        self.tally.calls += 1
        self.has_begun = False
        try:
            self.run_query() if runs_query else self.open_session()
        except PySparkException as error:
            self.session = None
            words = str(error)
            if not self.has_begun and any(sign in words for sign in ("SESSION_CHANGED", "NO_ACTIVE_SESSION")):
                self.tally.told += 1
            else:
                self.tally.failed.append(" ".join(words.split())[:200])


def main() -> None:
    warnings.simplefilter("ignore")
    runs_queries = sys.argv[1] == "queries"
    client = Client(sys.argv[2])
    client.call(runs_queries)
    client.tally = Tally(failed=client.tally.failed)
    print("ready", flush=True)
    while not select.select([sys.stdin], [], [], 2 if runs_queries else 0.5)[0]:
        client.call(runs_queries)
    print(json.dumps(asdict(client.tally)), flush=True)


main()
