"""Stands in for a thousand servers, which two cores cannot run. At one address they answer as an idle Spark Connect
server and Ray head do. At the other, they and their kubelet accept a connection and never answer."""

import asyncio
import json
import subprocess
import threading
import time

ANSWERING, SILENT = "10.250.0.1", "10.250.0.2"
SPARK_UI, RAY_DASHBOARD, KUBELET = 4040, 8265, 10250
PLAN = "project { input { range { start: 0 end: 1000 step: 1 } } expressions { literal { long: 1 } } } " * 8
REQUEST = f"<tr><td>ana</td><td>CLOSED</td><td>2026/01/02 01:00:00</td><td><span>{PLAN}</span></td></tr>"
CONNECT_PAGE = (
    "<html><b>Started at: </b>2026/01/02 00:00:00<h4>0 session(s) are online, running 0 Request(s)</h4>"
    f"<table id=sqlstat><tr><th>User</th><th>State</th><th>Close Time</th><th>Statement</th></tr>"
    f"{REQUEST * 150}</table></html>"
)
ENDED_JOB = {"submission_id": "train", "status": "SUCCEEDED", "entrypoint": "python train.py", "end_time": 1_000_000}
ATTEMPT = {"startTime": "2026-01-02T00:00:00.000GMT", "duration": 18_000_000}
PAGES = {
    "/connect/": CONNECT_PAGE,
    "/api/v1/applications": json.dumps([{"id": "app", "attempts": [ATTEMPT]}]),
    "/api/v1/applications/app/jobs": "[]",
    "/api/jobs/": json.dumps([ENDED_JOB] * 100),
    "/api/v0/actors": '{"data": {"result": {"result": [], "total": 0, "num_after_truncation": 0}}}',
    "/api/component_activities": json.dumps({"driver": {"timestamp": time.time() + 18_000}}),
}


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode().partition("?")[0]
    body = PAGES.get(path, "")
    head = f"HTTP/1.1 {200 if body else 404} -\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    writer.write((head + body).encode())
    writer.close()


async def ignore(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    await reader.read()
    writer.close()


async def serve() -> None:
    for port in (SPARK_UI, RAY_DASHBOARD, KUBELET):
        await asyncio.start_server(answer, ANSWERING, port, backlog=1000)
        await asyncio.start_server(ignore, SILENT, port, backlog=1000)
    await asyncio.Event().wait()


def start() -> None:
    """Only inside the lab, whose network gets the two addresses."""
    for address in (ANSWERING, SILENT):
        subprocess.run(["ip", "address", "replace", f"{address}/32", "dev", "lo"], check=True)
    threading.Thread(target=lambda: asyncio.run(serve()), daemon=True).start()
