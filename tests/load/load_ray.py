"""Steady load on the cluster of ray-serve.yaml: a job of short tasks that are never retried, and Serve requests."""

import json
import re
import threading
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass
class Tally:
    requests: int = 0
    failed_requests: int = 0
    longest_wait: float = 0
    tasks: int = 0
    failed_tasks: int = 0
    job: str = ""


def call(head: str, method: str, path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://{head}:8265{path}", data, {"Content-Type": "application/json"})
    request.method = method
    return json.loads(urllib.request.urlopen(request, timeout=120).read() or "null")


def await_that(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 240
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(1)


def deploy(head: str) -> None:
    path = "/api/serve/applications/"
    config = {"proxy_location": "HeadOnly", "applications": [{"name": "greeter", "import_path": "hello:app"}]}
    call(head, "PUT", path, config)
    await_that(lambda: call(head, "GET", path)["applications"]["greeter"]["status"] == "RUNNING")


def greeting(head: str) -> str:
    return str(urllib.request.urlopen(f"http://{head}:8000/", timeout=60).read().decode())


def send_requests(head: str, tally: Tally, stop: threading.Event) -> None:
    while not stop.wait(0.2):
        start = time.monotonic()
        tally.requests += 1
        try:
            greeting(head)
        except OSError:
            tally.failed_requests += 1
        tally.longest_wait = max(tally.longest_wait, time.monotonic() - start)


@contextmanager
def steady_load(head: str) -> Iterator[Tally]:
    """The tally is whole once the block has ended."""
    marker = f"/tmp/{uuid.uuid4().hex}"
    job = "/api/jobs/" + call(head, "POST", "/api/jobs/", {"entrypoint": f"python /code/tasks.py {marker}"})["job_id"]

    def counts() -> list[tuple[str, str]]:
        return re.findall(r"^tasks (\d+) (\d+)$", call(head, "GET", job + "/logs")["logs"], re.MULTILINE)

    await_that(counts)
    tally, stop = Tally(), threading.Event()
    sender = threading.Thread(target=send_requests, args=(head, tally, stop))
    sender.start()
    try:
        yield tally
    finally:
        stop.set()
        sender.join()
    call(head, "POST", "/api/jobs/", {"entrypoint": f"touch {marker}"})
    await_that(lambda: call(head, "GET", job)["status"] != "RUNNING")
    tally.job = call(head, "GET", job)["status"]
    tally.tasks, tally.failed_tasks = map(int, counts()[-1])


@contextmanager
def stateful_job(head: str) -> Iterator[Tally]:
    """For a minute it counts in two actors, and fails if either forgets its count."""
    job = "/api/jobs/" + call(head, "POST", "/api/jobs/", {"entrypoint": "python /code/actors.py"})["job_id"]
    await_that(lambda: "counting" in call(head, "GET", job + "/logs")["logs"])
    yield (tally := Tally())
    await_that(lambda: call(head, "GET", job)["status"] != "RUNNING")
    tally.job = call(head, "GET", job)["status"]
