import pytest
from cluster import example, pyspark

pytestmark = pytest.mark.slow


def states(ns, name):
    return [step["state"] for step in ns.report("status", f"sparkapp/{name}")[0]["application"]["transitions"]]


def test_a_server_rolls_and_a_job_runs_exactly_once(ns):
    ns.apply(example("apache"))
    ns.sparkops("rollout", "sparkapp/connect")
    url = ns.sparkops("expose", "connect", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated").stdout.strip()
    assert pyspark(url) == "a"
    with ns.running("forward", "connect", "sparkapp/connect", "--local-port=0", ns.user_for("forward")) as forward:
        ns.sparkops("rollout", "sparkapp/connect", "--image", "lab.test/spark:b", ns.user_for("rollout"))
        assert pyspark(forward.out().strip()) == "b"
    assert pyspark(url) == "b"
    assert [use["type"] for use in ns.report("activity", "sparkapp/connect")[0]["uses"]][:1] == ["session"]
    ns.assert_writes_nothing("rollout", "sparkapp/connect")
    ns.kubectl("delete", "sparkapplications.spark.apache.org/connect")

    ns.sparkops("rollout", "sparkapp/job")
    ns.patch("sparkapplications.spark.apache.org/job", {"spec": {"driverArgs": ["-e", "select 1"]}})
    assert "not drift" in ns.sparkops("diff").stderr
    ns.sparkops("rollout", "restart", "sparkapp/job", code=1, says="it runs once, and is never restarted")
    ns.sparkops("rollout", "status", "sparkapp/job")
    assert "42" in ns.sparkops("logs", "-f", "sparkapp/job").stdout.split()
    ns.sparkops("rollout", "--all")
    assert states(ns, "job")[-2:] == ["Succeeded", "ResourceReleased"]
    assert states(ns, "job").count("DriverRequested") == 1
    ns.assert_writes_nothing("rollout", "restart", "--all")
