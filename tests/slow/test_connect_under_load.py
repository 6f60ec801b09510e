"""Real PySpark clients, while their server is replaced with no operator."""

import time

from cluster import example, pyspark, until
from load_spark import spark_client


def test_with_no_operator_and_no_route_a_session_stays_until_its_server_goes(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    inside = f"sc://{ns.get('service/demo-server')['spec']['clusterIP']}"
    ns.sparkops("setup", "defaults", "--set", "reconciler.strategy=handover")
    with ns.running("forward", "connect", "--local-port=0") as forward:
        tunnel = until(forward.out).strip()
        with spark_client("queries", tunnel) as queries, spark_client("sessions", inside) as sessions:
            assert "stand-in" in ns.sparkops("rollout", "--image", "lab.test/spark:b", timeout=600).stderr
            time.sleep(5)
    assert queries.failed == sessions.failed == [] and queries.told == 2
    assert pyspark(inside) == "b"
    ns.assert_writes_nothing("rollout")


def test_a_restart_is_a_wait(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    url = ns.sparkops("expose", "connect", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated").stdout.strip()
    with spark_client("sessions", url) as tally:
        ns.sparkops("rollout", "restart", "--preflight=none")
    assert tally.failed == [] and tally.calls > 0
