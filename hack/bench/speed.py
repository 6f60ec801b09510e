"""Times diff, status, a dry drain and activity, on objects that the real operators make. Run by hack/bench.sh."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import servers
import yaml

LAB = Path(os.environ["LAB"])
NAMESPACES = [f"fleet-{number}" for number in range(10)]
CURL = [
    "curl",
    "-sf",
    "--cacert",
    f"{LAB}/run/ca.crt",
    "--cert",
    f"{LAB}/run/admin.crt",
    "--key",
    f"{LAB}/run/admin.key",
]
LISTS = [
    "api/v1/pods",
    "api/v1/services",
    "api/v1/configmaps",
    "apis/ray.io/v1/rayclusters",
    "apis/sparkoperator.k8s.io/v1alpha1/sparkconnects",
]
TOLERATIONS = [{"key": f"node.kubernetes.io/{key}", "operator": "Exists"} for key in ("not-ready", "unreachable")]


def kubectl(*words: str, stdin: str = "") -> str:
    return subprocess.run(["kubectl", *words], input=stdin, capture_output=True, text=True, check=True).stdout


def pod_count() -> int:
    page = json.loads(kubectl("get", "--raw", "/api/v1/pods?limit=1"))
    return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def fill(first: int, last: int) -> None:
    """In each namespace, that many servers of one pod, and as many Ray clusters of nineteen."""
    *account, connect = yaml.safe_load_all(Path("examples/connect.yaml").read_text())
    ray = yaml.safe_load(Path("examples/ray.yaml").read_text())
    ray["spec"]["workerGroupSpecs"][0].update(replicas=18, maxReplicas=18)
    # Kubernetes taints a node that has no kubelet.
    for group in (ray["spec"]["headGroupSpec"], ray["spec"]["workerGroupSpecs"][0], connect["spec"]["server"]):
        group["template"]["spec"]["tolerations"] = TOLERATIONS
    for ns in NAMESPACES:
        items: list[dict[str, Any]] = list(account) if first == 0 else []
        items += [
            {**kind, "metadata": {"name": f"r{number}"}} for number in range(first, last) for kind in (connect, ray)
        ]
        kubectl(
            "create",
            "-n",
            ns,
            "--validate=false",
            "-f",
            "-",
            stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}),
        )
    while pod_count() < last * len(NAMESPACES) * 20:
        time.sleep(2)
    await_quiet()


def await_quiet() -> None:
    logged = 0
    while (size := (LAB / "run/audit.log").stat().st_size) > logged + 20_000:  # Until the operators have gone quiet.
        logged = size
        time.sleep(2)


def measure(commands: dict[str, list[str]], rounds: int, may_fail: bool = False) -> dict[str, float]:
    """Takes the commands in turn, prints each one's median beside the first's, and returns the medians."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    memory: dict[str, int] = {}
    for _ in range(rounds):
        for name, words in commands.items():
            start = time.perf_counter()
            _, status, usage = os.wait4(
                subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
            )
            times[name].append(time.perf_counter() - start)
            memory[name] = usage.ru_maxrss // 1024
            if status != 0 and not may_fail:
                sys.exit(f"{name} failed")
    medians = {name: statistics.median(values) for name, values in times.items()}
    for name, median in medians.items():
        print(
            f"  {name:<14} {median:7.3f} s  {median / next(iter(medians.values())):5.2f} times  {memory[name]:4} MB",
            flush=True,
        )
    return medians


def fleet() -> dict[str, float]:
    print(f"{pod_count()} pods", flush=True)
    download = CURL + [f"https://127.0.0.1:6443/{path}" for path in LISTS]
    log = subprocess.run(["kubectl-sparkops", "status", "-A", "-v"], capture_output=True, text=True, check=True).stderr
    print(f"  status -A makes {log.count(' GET ')} requests")
    return measure(
        {
            "curl": download,
            "compact curl": CURL + [f"https://127.0.0.1:6443/{path}?pretty=false" for path in LISTS],
            "diff -A": ["kubectl-sparkops", "diff", "-A"],
            "status -A": ["kubectl-sparkops", "status", "-A"],
        },
        7,
    )


def spread_over_nodes(count: int) -> None:
    """Each node has the size of a real one's object, and the pods are dealt out in turn."""
    images = [{"names": [f"example.com/image-{n}@sha256:{n:064}"], "sizeBytes": 1} for n in range(50)]
    status = {"allocatable": {"cpu": "16", "memory": "256Gi", "pods": "110"}, "images": images}
    status |= {"addresses": [{"type": "InternalIP", "address": servers.SILENT}]}
    nodes = [
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": f"n{n}", "labels": {"pool": f"p{n % 10}"}},
            "status": status,
        }
        for n in range(count)
    ]
    pods = kubectl("get", "pods", "-A", "--no-headers", "-o", "custom-columns=:metadata.namespace,:metadata.name")
    bindings = [
        {
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": dict(zip(("namespace", "name"), pod.split(), strict=True)),
            "target": {"name": f"n{n % count}"},
        }
        for n, pod in enumerate(pods.splitlines())
    ]
    kubectl(
        "create",
        "--validate=false",
        "-f",
        "-",
        stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes + bindings}),
    )
    await_quiet()


def dry_drains() -> None:
    """No container runs here, so no server is asked."""
    spread_over_nodes(500)
    print("500 nodes", flush=True)
    drain = ["kubectl-sparkops", "drain", "--dry-run"]
    commands = {
        "diff -A": ["kubectl-sparkops", "diff", "-A"],
        "drain 1 node": [*drain, "n7"],
        "drain 50 nodes": [*drain, "-l", "pool=p7"],
    }
    measure(commands, 7)


def start_servers() -> list[str]:
    """Marks each server's pod as running, every tenth at the silent address. Returns each one's first page."""
    servers.start()
    pods = [
        pod
        for labels in ("spark-role=connect-server", "ray.io/node-type=head")
        for pod in json.loads(kubectl("get", "pods", "-A", "-l", labels, "-o", "json"))["items"]
    ]
    paths, writes = [], []
    for number, pod in enumerate(pods):
        path = "https://127.0.0.1:6443/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])
        address = servers.SILENT if number % 10 == 0 else servers.ANSWERING
        status = {"phase": "Running", "podIP": address, "podIPs": [{"ip": address}]}
        writes += ["--next", *CURL[1:], "-X", "PATCH", "-H", "Content-Type: application/merge-patch+json"]
        writes += ["-d", json.dumps({"status": status}), path + "/status"]
        is_spark = "spark-role" in pod["metadata"]["labels"]
        paths.append(
            path + (f":{servers.SPARK_UI}/proxy/connect/" if is_spark else f":{servers.RAY_DASHBOARD}/proxy/api/jobs/")
        )
    subprocess.run(["curl", *writes[1:]], stdout=subprocess.DEVNULL, check=True)
    await_quiet()
    return paths


def activity() -> None:
    first_pages = start_servers()
    command = ["kubectl-sparkops", "activity", "-A"]
    items = json.loads(subprocess.run([*command, "-o", "json"], capture_output=True, check=False).stdout)["items"]
    states = Counter(item["state"] if item["idleSeconds"] or item["unknown"] else "wrong" for item in items)
    print(f"{len(items)} servers: {dict(states)}", flush=True)
    if states != {"Idle": 900, "Unknown": 100}:
        sys.exit("activity gave a wrong answer")
    curl = [*CURL, "--parallel", "--parallel-max", "64", "--max-time", "10", *first_pages]
    measure({"curl": curl, "activity -A": command}, 3, may_fail=True)


def main() -> None:
    kubectl("apply", "-n", NAMESPACES[0], "-f", "examples/connect.yaml")
    time.sleep(5)
    print("One resource, cold")
    one = ["-n", NAMESPACES[0]]
    measure(
        {
            "kubectl diff": ["kubectl", "diff", *one, "-f", os.environ["ONE_RESOURCE"]],
            "diff": ["kubectl-sparkops", "diff", *one, "sparkconnect/demo"],
        },
        21,
    )
    kubectl("delete", *one, "-f", "examples/connect.yaml")
    fill(0, 5)
    small = fleet()
    fill(5, 50)
    large = fleet()
    for name in large:
        print(f"Ten times the resources take {name} {large[name] / small[name]:.1f} times as long")
    dry_drains()
    activity()


main()
