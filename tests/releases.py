"""Real releases of Spark and Ray, and work by their own clients that lasts until the test lets it end."""

import subprocess
import tempfile
import uuid
from contextlib import contextmanager

from cluster import LAB, ROOT, example, run, until

BASE = {"spark": "4.1.2", "ray": "2.54.0"}
TARGET = {"spark": "sparkconnect/demo", "ray": "raycluster/demo"}
HEAD = "ray.io/node-type=head"


def lab(*words):
    return run(ROOT / "hack/lab/lab", *words).stdout.strip()


def image(kind, release):
    if release != BASE[kind]:
        return lab("image", kind, release)
    lab("tag", f"lab.test/{kind}:a", f"lab.test/{kind}:{release}")
    return f"lab.test/{kind}:{release}"


def python(kind, release):
    return LAB / (f"{kind}/bin/python" if release == BASE[kind] else f"releases/{kind}-{release}/python")


@contextmanager
def firewall(verdict, *ports):
    """Between the node, where the API server runs, and those ports of every pod."""
    for port in ports:
        lab("firewall", verdict, port)
    try:
        yield
    finally:
        for port in ports:
            lab("firewall", "open", port)


def manifests(kind, release):
    objects = example("connect" if kind == "spark" else "ray")
    spec = objects[-1]["spec"]
    if kind == "spark":
        spec |= {"image": image(kind, release), "sparkVersion": release}
        spec["executor"]["cores"] = 2
        return objects
    spec["rayVersion"], spec["workerGroupSpecs"][0]["replicas"] = release, 1
    for container in ray_containers(spec):
        container["image"] = image(kind, release)
    return objects


def ray_containers(spec):
    groups = [spec["headGroupSpec"], *spec["workerGroupSpecs"]]
    return [group["template"]["spec"]["containers"][0] for group in groups]


def start(ns, objects):
    ns.apply(objects)
    ns.sparkops("rollout")


# One task sleeps until a second one sets a property in the same executor. Both print the executor's release.
QUERY = """
import sys, threading
from pyspark.sql import SparkSession
spark, key = SparkSession.builder.getOrCreate(), sys.argv[1]
def let_it_end():
    sys.stdin.read()
    spark.range(0, 1, 1, 1).selectExpr(f"reflect('java.lang.System', 'setProperty', '{key}', string(id))").collect()
threading.Thread(target=let_it_end, daemon=True).start()
pause = f"bigint(reflect('java.lang.System', 'getProperty', '{key}', string(250 + id * 0)))"
rows = spark.range(0, 3000, 1, 1).selectExpr(f"reflect('java.lang.Thread', 'sleep', {pause})").collect()
print("finished", len(rows), "on", spark.version, flush=True)
"""
SUBMIT = """
import shlex, sys, time
from ray.job_submission import JobSubmissionClient
client = JobSubmissionClient()
job = client.submit_job(entrypoint="python -c " + shlex.quote(sys.argv[2]) + " " + sys.argv[1])
while "finished" not in (log := client.get_job_logs(job).rpartition(sys.argv[1])[2]):
    assert not client.get_job_status(job).is_terminal(), log
    time.sleep(0.5)
print(log)
"""
# The head has no CPU to give, so each task runs on a worker. The job outlasts its client's last look.
JOB = """
import os, sys, time, ray
task = ray.remote(lambda: time.sleep(1) or ray.__version__)
release = ray.get(task.remote())
while not os.path.exists("/tmp/" + sys.argv[1]):
    ray.get(task.remote())
print("finished on", release, flush=True)
time.sleep(4)
"""


@contextmanager
def work(ns, kind, release):
    """Work of that release's client, which `activity` must see, and which must finish on that release."""
    key = uuid.uuid4().hex
    endpoint, *script = ("connect", QUERY, key) if kind == "spark" else ("dashboard", SUBMIT, key, JOB)
    command = ["kubectl-sparkops", "-n", ns.name, "forward", endpoint, "--", python(kind, release), "-c", *script]

    def is_seen():
        assert client.poll() is None, "the client has ended"
        return any(use["type"] == "job" for use in ns.report("activity", code=None)[0]["uses"])

    with tempfile.TemporaryFile("w+") as output:
        client = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.STDOUT)
        try:
            until(is_seen, 120)
            yield
            client.stdin.close()
            if kind == "ray":
                ns.kubectl("exec", ns.pods(HEAD)[0]["metadata"]["name"], "--", "touch", f"/tmp/{key}")
            client.wait(120)
        finally:
            client.terminate()
            output.seek(0)
            print((said := output.read())[:3000])
    assert "finished" in said and f"on {release.rpartition('.')[0]}." in said
