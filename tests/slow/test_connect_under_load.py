"""Real PySpark clients, while their server is replaced with no operator."""

from cluster import example, pyspark
from load_spark import spark_client


def test_a_notebook_keeps_its_session_and_newcomers_do_not_wait_for_it(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    inside = f"sc://{ns.get('service/demo-server')['spec']['clusterIP']}"
    with spark_client("notebook", inside) as notebook, spark_client("sessions", inside) as sessions:
        said = ns.sparkops("rollout", "--image", "lab.test/spark:b", timeout=600).stderr
    assert said.index("sending new clients") < said.index("last used") < said.index("evicted")
    assert notebook.failed == sessions.failed == []
    assert pyspark(inside) == "b"
    ns.assert_writes_nothing("rollout")


def test_a_restart_is_a_wait(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    url = ns.sparkops("expose", "connect", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated").stdout.strip()
    with spark_client("sessions", url) as tally:
        ns.sparkops("rollout", "restart", "--preflight=none")
    assert tally.failed == [] and tally.sessions > 0
