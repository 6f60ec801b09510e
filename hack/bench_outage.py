"""How long a client waits while a server is replaced: by hand behind a hand-written Ingress, then by rollout."""

import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import grpc
from pyspark.sql.connect.proto import base_pb2, base_pb2_grpc


def run(line: str, stdin: str = "") -> str:
    return subprocess.run(line.split(), input=stdin, check=True, capture_output=True, text=True).stdout


def call_connect(host: str) -> None:
    request = base_pb2.AnalyzePlanRequest(
        session_id="00000000-0000-4000-8000-000000000000", spark_version={}, user_context={"user_id": "bench"}
    )
    with grpc.insecure_channel(f"{host}:80") as channel:
        base_pb2_grpc.SparkConnectServiceStub(channel).AnalyzePlan(request, timeout=5)


def call_dashboard(host: str) -> None:
    urllib.request.urlopen(f"http://{host}/api/version", timeout=5).read()


def answers(call: Callable[[], None]) -> bool:
    try:
        call()
    except (grpc.RpcError, OSError):
        return False
    return True


def outage(call: Callable[[], None], replace: Callable[[], None]) -> tuple[float, float]:
    """The longest time between two answers, and when it ended."""
    while not answers(call):
        time.sleep(0.5)
    with ThreadPoolExecutor() as pool:
        replacing = pool.submit(replace)
        longest, last = (0.0, 0.0), time.time()
        while not (answered := answers(call)) or not replacing.done():
            if answered:
                longest, last = max(longest, (time.time() - last, time.time())), time.time()
            elif replacing.done():
                replacing.result()
            time.sleep(0.2)
        replacing.result()
    return max(longest, (time.time() - last, time.time()))


@dataclass
class Workload:
    kind: str
    example: str
    endpoint: str
    service: str
    server: str
    doomed: str
    call: Callable[[str], None]


def compare(workload: Workload) -> None:
    ns = f"-n {workload.kind}"
    manifest = Path(f"examples/{workload.example}.yaml").read_text()
    run(f"kubectl {ns} apply -f -", manifest)
    run(f"kubectl sparkops {ns} rollout")
    run(f"kubectl {ns} create ingress by-hand --rule=hand.lab.test/*={workload.service}")
    if workload.kind == "spark":
        run(f"kubectl {ns} annotate service demo-server traefik.ingress.kubernetes.io/service.serversscheme=h2c")

    def by_hand() -> None:
        run(f"kubectl {ns} apply -f -", manifest.replace(f"{workload.kind}:a", f"{workload.kind}:b"))
        run(f"kubectl {ns} delete pod -l {workload.doomed}")
        run(f"kubectl sparkops {ns} rollout status")

    def by_rollout() -> None:
        run(f"kubectl sparkops {ns} rollout --image lab.test/{workload.kind}:a")

    baseline, _ = outage(lambda: workload.call("hand.lab.test"), by_hand)
    run(f"kubectl sparkops {ns} expose {workload.endpoint} --host ours.lab.test --allow-unauthenticated")
    ours, ended = outage(lambda: workload.call("ours.lab.test"), by_rollout)
    field = "{.items[0].status.containerStatuses[0].state.running.startedAt}"
    started = datetime.fromisoformat(run(f"kubectl {ns} get pods -l {workload.server} -o jsonpath={field}"))
    print(
        f"{workload.endpoint}: kubectl delete pod {baseline:.1f} s, rollout {ours:.1f} s, {ours / baseline:.2f} times"
    )
    print(f"  of which the server's own start is about {ended - started.timestamp() - 0.5:.0f} s", flush=True)
    run(f"kubectl delete namespace {workload.kind}")


SPARK_SERVER = "spark-role=connect-server"
WORKLOADS = [
    Workload("spark", "connect", "connect", "demo-server:15002", SPARK_SERVER, SPARK_SERVER, call_connect),
    Workload(
        "ray", "ray", "dashboard", "demo-head-svc:8265", "ray.io/node-type=head", "ray.io/cluster", call_dashboard
    ),
]

for chosen in WORKLOADS:
    if sys.argv[1:] in ([], [chosen.kind]):
        compare(chosen)
