"""What real clients notice while their server is replaced: by hand, and then by each of rollout's strategies."""

import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

import grpc
from load_ray import await_that, deploy, steady_load
from load_spark import spark_client
from pyspark.sql.connect.proto import base_pb2, base_pb2_grpc


def run(line: str, stdin: str = "") -> str:
    done = subprocess.run(line.split(), input=stdin, check=False, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{line}\n{done.stderr}")
    return done.stdout


def call_connect(host: str) -> None:
    request = base_pb2.AnalyzePlanRequest(
        session_id="00000000-0000-4000-8000-000000000000", spark_version={}, user_context={"user_id": "bench"}
    )
    with grpc.insecure_channel(host) as channel:
        base_pb2_grpc.SparkConnectServiceStub(channel).AnalyzePlan(request, timeout=5)


def call_dashboard(host: str) -> None:
    urllib.request.urlopen(f"http://{host}/api/version", timeout=5).read()


def answers(call: Callable[[], None]) -> bool:
    try:
        call()
    except (grpc.RpcError, OSError):
        return False
    return True


def longest_gap(call: Callable[[], None], is_over: Event) -> float:
    longest, last = 0.0, time.monotonic()
    while not (answered := answers(call)) or not is_over.is_set():
        if answered:
            longest, last = max(longest, time.monotonic() - last), time.monotonic()
        time.sleep(0.2)
    return max(longest, time.monotonic() - last)


def timed(replace: Callable[[], object]) -> float:
    start = time.monotonic()
    replace()
    return time.monotonic() - start


def gap_and_time(call: Callable[[], None], replace: Callable[[], object]) -> tuple[float, float]:
    """The longest time between two answers to a caller that never backs off, and the whole time."""
    await_that(lambda: answers(call))
    is_over = Event()
    with ThreadPoolExecutor() as pool:
        gap = pool.submit(longest_gap, call, is_over)
        try:
            whole = timed(replace)
        finally:
            is_over.set()
    return gap.result(), whole


def by_hand(ns: str, manifest: str, doomed: str) -> None:
    run(f"kubectl -n {ns} apply -f -", manifest)
    run(f"kubectl -n {ns} delete pod -l {doomed}")
    run(f"kubectl sparkops -n {ns} rollout status")


def start(ns: str, file: str) -> str:
    manifest = Path(file).read_text()
    run(f"kubectl -n {ns} apply -f -", manifest)
    run(f"kubectl sparkops -n {ns} rollout")
    return manifest


@contextmanager
def tunnel(ns: str) -> Iterator[str]:
    words = f"kubectl-sparkops -n {ns} forward connect --local-port=0".split()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as forward:
        assert forward.stdout is not None
        try:
            yield forward.stdout.readline().strip()
        finally:
            forward.terminate()


def measure_connect(title: str, ns: str, route: str, replace: Callable[[], object], baseline: float = 0) -> float:
    """New sessions come by every way that there is, and queries by the first."""
    inside = run(f"kubectl -n {ns} get service demo-server -o jsonpath={{.spec.clusterIP}}") + ":15002"
    call = partial(call_connect, route or inside)
    await_that(lambda: answers(call))
    with ExitStack() as stack:
        ways = {"route": f"sc://{route}"} if route else {}
        ways |= {"forward": stack.enter_context(tunnel(ns)), "inside": f"sc://{inside}"}
        first = next(iter(ways))
        tallies = {f"queries, {first}": stack.enter_context(spark_client("queries", ways[first]))}
        tallies |= {f"sessions, {way}": stack.enter_context(spark_client("sessions", url)) for way, url in ways.items()}
        gap, whole = gap_and_time(call, replace)
    print(f"{title}: gap {gap:.1f} s, {gap / (baseline or gap):.2f} times; {whole:.0f} s in all")
    for name, tally in tallies.items():
        print(
            f"  {name}: longest wait {tally.longest_wait:.1f} s; of {tally.calls} calls, {len(tally.failed)} failed"
            f" and {tally.told} were told of a new server",
            *sorted({f"\n    {error[:120]}" for error in tally.failed})[:3],
            flush=True,
        )
    return gap


def bench_spark() -> None:
    manifest = start("spark", "examples/connect.yaml").replace("spark:a", "spark:b")
    run("kubectl -n spark create ingress by-hand --rule=hand.lab.test/*=demo-server:15002")
    run("kubectl -n spark annotate service demo-server traefik.ingress.kubernetes.io/service.serversscheme=h2c")
    replace = partial(by_hand, "spark", manifest, "spark-role=connect-server")
    baseline = measure_connect("Connect, by hand", "spark", "hand.lab.test:80", replace)
    run("kubectl -n spark delete ingress by-hand")
    run("kubectl sparkops -n spark expose connect --host ours.lab.test --allow-unauthenticated")
    for strategy, tag in (("restart", "a"), ("handover", "b")):
        roll = partial(run, f"kubectl sparkops -n spark rollout --strategy={strategy} --image lab.test/spark:{tag}")
        measure_connect(f"Connect, {strategy}", "spark", "ours.lab.test:80", roll, baseline)
    run("kubectl delete namespace spark")

    run("kubectl create namespace alone")
    start("alone", "examples/connect.yaml")
    roll = partial(run, "kubectl sparkops -n alone rollout --strategy=handover --image lab.test/spark:b")
    measure_connect("Connect, handover with no operator and no route", "alone", "", roll, baseline)
    run("kubectl delete namespace alone")


def measure_workers(title: str, head: str, replace: Callable[[], object]) -> None:
    deploy(head)
    with steady_load(head) as tally:
        whole = timed(replace)
        deploy(head)  # Waits until Serve is whole again.
    print(
        f"{title}: {tally.failed_tasks} of {tally.tasks} tasks failed, and the job {tally.job.lower()};"
        f" {tally.failed_requests} of {tally.requests} requests failed, longest wait {tally.longest_wait:.1f} s;"
        f" {whole:.0f} s in all",
        flush=True,
    )


def bench_ray() -> None:
    manifest = start("ray", "tests/load/ray-serve.yaml").replace("ray:a", "ray:b")
    run("kubectl -n ray create ingress by-hand --rule=hand.lab.test/*=demo-head-svc:8265")
    replace = partial(by_hand, "ray", manifest, "ray.io/cluster")
    baseline, whole = gap_and_time(partial(call_dashboard, "hand.lab.test"), replace)
    print(f"Ray's head, by hand: gap {baseline:.1f} s; {whole:.0f} s in all")
    run("kubectl sparkops -n ray expose dashboard --host ours.lab.test --allow-unauthenticated")
    rollout = "kubectl sparkops -n ray rollout"
    roll = partial(run, f"{rollout} --image lab.test/ray:a")
    gap, whole = gap_and_time(partial(call_dashboard, "ours.lab.test"), roll)
    print(f"Ray's head, rollout: gap {gap:.1f} s, {gap / baseline:.2f} times; {whole:.0f} s in all", flush=True)

    def delete_one_by_one() -> None:
        for pod in run("kubectl -n ray get pods -l ray.io/node-type=worker -o name").split():
            run(f"kubectl -n ray delete {pod}")
            run(f"{rollout} status")

    head = run("kubectl -n ray get pods -l ray.io/node-type=head -o jsonpath={.items[0].status.podIP}")
    measure_workers("Ray's workers, by hand", head, delete_one_by_one)
    for title, flags in (("rollout", "lab.test/ray:b"), ("surge", "lab.test/ray:a --max-surge 1 --max-unavailable 0")):
        measure_workers(f"Ray's workers, {title}", head, partial(run, f"{rollout} --group cpu --image {flags}"))
    run("kubectl delete namespace ray")


for kind, bench in (("spark", bench_spark), ("ray", bench_ray)):
    if sys.argv[1:] in ([], [kind]):
        bench()
