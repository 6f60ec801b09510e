"""Real PySpark clients, while their server is replaced."""

import base64

from cluster import TRUST, example, tls_secret, until
from load_spark import open_notebook, spark_client

STAND_IN = "kubectl-sparkops/stand-in=server"
QUICK_LEASE = ("--lease-duration=10s", "--lease-renew-period=2s")


def served_by(ns, service="demo-server"):
    slices = ns.get("endpointslices", "-l", f"kubernetes.io/service-name={service}")["items"]
    return [endpoint["targetRef"]["name"] for one in slices for endpoint in one["endpoints"] or []]


def test_a_killed_handover_leaves_the_login_served_and_the_next_run_finishes(space):
    ns = space("spark26")
    ns.apply(example("connect"))
    tls_secret(ns)
    host = f"{ns.name}.lab.test"
    ns.sparkops("expose", "connect", "--host", host, "--auth", "token", "--tls-secret", "lab-tls", "--wait=false")
    ns.sparkops("rollout", "--preflight=none", "--force")
    token = base64.b64decode(ns.get("secret/demo-sparkops-token")["data"]["token"]).decode()
    url = f"sc://{host}:443/;use_ssl=true"
    selector, old = ns.get("service/demo-server")["spec"]["selector"], ns.uids("spark-role=connect-server")

    with spark_client("scripts", f"{url};token={token}", TRUST) as tally:
        flags = ("--image", "lab.test/spark:b", *QUICK_LEASE, ns.user_for("rollout"))
        rollout = ns.start("rollout", *flags)
        try:
            until(lambda: rollout.poll() is not None or ns.uids("spark-role=connect-server") != old, 500)
        finally:
            rollout.kill()
            print(said := rollout.communicate()[1])
        assert "evicted pod/demo-server" in said and "not tried" not in said
        (status,) = ns.report("status")
        (stand_in,) = served_by(ns)
        assert stand_in.startswith("demo-stand-in-") and served_by(ns, "demo-sparkops-connect") == [stand_in]
        assert f"pod/{stand_in} serves" in status["reason"] and status["groups"][-1]["name"] == "stand-in"
        assert "asks for the token" in ns.sparkops("status", "--probe").stdout
        ns.sparkops("rollout", timeout=600)
    assert tally.failed == [] and tally.sessions > 2
    assert ns.images() == ["lab.test/spark:b"] * 2
    assert ns.get("service/demo-server")["spec"]["selector"] == selector
    assert ns.names("jobs") == []
    ns.assert_writes_nothing("rollout")


def test_a_server_that_is_never_quiet_rolls_and_a_stand_in_that_is_left_comes_back(ns, tmp_path):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    inside = f"sc://{ns.get('service/demo-server')['spec']['clusterIP']}"
    with ns.running("forward", "connect", "--local-port=0") as forward:
        tunnel = until(forward.out).strip()
        with spark_client("rush", tunnel) as by_tunnel, spark_client("rush", inside) as by_service:
            (done,) = ns.report("rollout", "--image", "lab.test/spark:b", "--save-logs", tmp_path, timeout=600)
    assert by_tunnel.failed == by_service.failed == done["ended"] == []
    assert ns.images() == ["lab.test/spark:b"] * 2 and ns.names("jobs") == []
    logs = [path.read_text() for path in (tmp_path / ns.name).glob("*/spark-kubernetes-driver.log")]
    assert ["Spark Connect server started" in log for log in logs] == [True, True]

    with ns.running("rollout", "restart", "--drain-timeout=5s") as rollout:
        until(lambda: "evicted pod/demo-server" in rollout.err(), 300)
        with open_notebook(inside):
            until(lambda: "is rolled out; the stand-in stays" in rollout.err(), 300)
            rollout.wait()
    (first,) = ns.uids(STAND_IN)
    assert "last used" in ns.sparkops("activity").stdout
    ns.kubectl("delete", "pod", "-l", STAND_IN, "--grace-period=1")
    until(lambda: ns.uids(STAND_IN) and first not in ns.uids(STAND_IN))
    ns.sparkops("rollout")
    assert ns.names("jobs") == [] and not ns.uids(STAND_IN)
