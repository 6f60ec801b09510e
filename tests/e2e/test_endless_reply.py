"""A server whose reply never ends."""

from cluster import until, within_the_charts_memory
from toy_head import ROLL, SERVER, cluster_of

ENDLESS = SERVER.replace(
    "        body = body or (",
    """        if self.path.startswith("/api/") and self.path != "/api/gcs_healthz":
            self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
            while True:
                self.wfile.write(b"[1]," * 250_000)
        body = body or (""",
)


def test_an_endless_reply_makes_one_resource_unknown(ns):
    fleet = [cluster_of(ENDLESS), cluster_of(SERVER)]
    fleet[1]["metadata"]["name"] = "other"
    for cluster in fleet:
        head = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
        # The script opens its port late, and must not be asked before that.
        head |= {"resources": {}, "readinessProbe": {"tcpSocket": {"port": 8265}, "periodSeconds": 1}}
    ns.apply(fleet)
    ns.sparkops("rollout", "--all", "--wait=false", *ROLL)
    until(lambda: [item["state"] for item in ns.report("status")] == ["Serving"] * 2)
    for command in (
        ("activity",),
        ("doctor",),
        ("rollout", "restart", "--preflight=none", "--drain-timeout=1s", "--all"),
    ):
        said = within_the_charts_memory("-n", ns.name, *command)
        assert "larger than the limit of 32 MiB" in said and "/other" in said
