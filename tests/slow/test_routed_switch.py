"""Sessions that begin just as a route is switched, under a Traefik that follows as late as it can."""

import subprocess
import threading
from contextlib import contextmanager

from cluster import LAB, LAB_SPARK_CONF, example, pyspark, until

LAKE = "deployment/lake"
PAUSING = "pausing the route"
NEWCOMER = """
import sys, time
from pyspark.sql import SparkSession
input()
spark = SparkSession.builder.remote(sys.argv[1]).create()
spark.sql("create temporary view mine as select 1")
for _ in range(8):
    spark.sql("describe mine").collect()
    time.sleep(0.5)
spark.stop()
"""


@contextmanager
def busy_traefik(ns):
    """Traefik takes up changes every 2 s while they keep coming."""
    stop = threading.Event()

    def churn():
        number = 0
        while not stop.wait(0.5):
            number += 1
            ns.patch("ingress/noise", [{"op": "replace", "path": "/spec/rules/0/host", "value": f"n{number}.lab.test"}])

    ns.kubectl("create", "ingress", "noise", "--rule=noise.lab.test/*=lake:80")
    thread = threading.Thread(target=churn)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_no_session_is_lost_to_the_switch_and_a_route_that_is_left_paused_is_resumed(ns):
    *rest, config, deployment = example("deployment")
    config["data"]["spark.properties"] += "".join(f"{key} {value}\n" for key, value in LAB_SPARK_CONF.items())
    deployment["spec"]["strategy"] = {"type": "RollingUpdate"}
    container = deployment["spec"]["template"]["spec"]["containers"][0]
    container["readinessProbe"] = {"tcpSocket": {"port": 15002}, "periodSeconds": 2}
    container["ports"] = [{"name": "grpc", "containerPort": 15002}]
    ns.apply([*rest, config, deployment])
    ns.sparkops("rollout", "status", LAKE)
    ns.kubectl("expose", LAKE, "--port=80", "--target-port=grpc")
    ns.kubectl("annotate", "service/lake", "traefik.ingress.kubernetes.io/service.serversscheme=h2c")
    ns.kubectl("create", "ingress", "lake", f"--rule={ns.name}.lab.test/*=lake:80")
    service, url = ns.get("service/lake")["spec"], f"sc://{ns.name}.lab.test:80"
    words = ("rollout", LAKE, "--preflight=none", "--lease-duration=10s", "--lease-renew-period=2s")

    with ns.start(*words, "--image", "lab.test/spark:b") as killed:
        assert any(PAUSING in line for line in killed.stderr)
        killed.kill()
    until(lambda: "service/lake takes no calls" in ns.sparkops("status", LAKE).stdout)
    ns.sparkops("diff", LAKE, code=1)
    assert "resumed the route" in ns.sparkops(*words, ns.user_for("rollout")).stderr
    assert ns.get("service/lake")["spec"] == service and pyspark(url) == "b"

    with subprocess.Popen([LAB / "spark/bin/python", "-c", NEWCOMER, url], stdin=subprocess.PIPE) as newcomer:
        with busy_traefik(ns), ns.start(*words, "--image", "lab.test/spark:a") as rollout:
            assert any(PAUSING in line for line in rollout.stderr)
            newcomer.communicate(b"\n", timeout=120)
            print(rollout.stderr.read())
    assert newcomer.returncode == rollout.returncode == 0 and pyspark(url) == "a"
    assert ns.get("service/lake")["spec"] == service
    ns.assert_writes_nothing("rollout", LAKE)
