"""Real PySpark clients, while their server is replaced."""

import base64

from cluster import TRUST, example, tls_secret, until
from load_spark import spark_client

DEMO = "sparkconnect/demo"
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

    with spark_client("queries", f"{url};token={token}", TRUST) as tally:
        flags = ("--image", "lab.test/spark:b", "--strategy=handover", *QUICK_LEASE, ns.user_for("rollout"))
        rollout = ns.start("rollout", *flags)
        try:
            until(lambda: rollout.poll() is not None or ns.uids("spark-role=connect-server") != old, 500)
        finally:
            rollout.kill()
            print(said := rollout.communicate()[1])
        assert "evicted pod/demo-server" in said and "not tried" not in said
        (status,) = ns.report("status")
        assert "pod/demo-stand-in serves" in status["reason"] and status["groups"][-1]["name"] == "stand-in"
        assert served_by(ns) == served_by(ns, "demo-sparkops-connect") == ["demo-stand-in"]
        assert "asks for the token" in ns.sparkops("status", "--probe").stdout
        ns.sparkops("rollout", timeout=600)
    assert tally.failed == [] and tally.told <= 2 < tally.calls
    assert ns.images() == ["lab.test/spark:b"] * 2
    assert ns.get("service/demo-server")["spec"]["selector"] == selector
    ns.assert_writes_nothing("rollout")
