"""One real Connect server, which these tests share in any order."""

import time

import manual
import pytest
import yaml
from cluster import QUERY, example, namespace, pasted, pyspark, run, slow, statuses_of, until
from routes import OPEN, behind_middleware, proven

DEMO = "sparkconnect/demo"


@pytest.fixture(scope="module", params=["spark26", slow("spark25"), slow(None)])
def served(request):
    with namespace(request.param) as ns:
        ns.apply(example("connect"))
        yield ns, ns.get(DEMO)["spec"]


@pytest.fixture
def ns(served):
    """The server runs the example's spec and has no route, whatever the last test has left."""
    ns, spec = served
    ns.patch(DEMO, [{"op": "replace", "path": "/spec", "value": spec}])
    ns.sparkops("rollout", "--preflight=none", "--force")
    yield ns
    ns.sparkops("unexpose")


def uses(ns):
    return [use["name"] for use in ns.report("activity", ns.user_for("read"))[0]["uses"]]


def test_routes_by_ingress_and_by_gateway(ns):
    host, ui_host = f"{ns.name}.lab.test", f"ui-{ns.name}.lab.test"
    for listener in ("http", "https"):
        flags = ("--host", host, "--gateway", f"default/lab/{listener}", "--allow-unauthenticated")
        assert pyspark(ns.sparkops("expose", "connect", *flags).stdout.strip()) == "a"
    by_ingress, by_gateway = ("--class", "traefik"), ("--gateway", "default/lab/http")
    expose_ui, base = (
        ("expose", "ui", "--host", ui_host, "--path", "/ui/demo", "--allow-unauthenticated"),
        f"http://{ui_host}/ui/demo",
    )
    pages = ("", "/", "/executors", "/jobs/job?id=0")
    assert "ui is verified" in ns.sparkops(*expose_ui, *by_ingress).stderr
    for page in pages:
        run("curl", "-fsL", base + page)

    with statuses_of(f"{base}/static/webui.css") as statuses:
        assert "ui is verified" in ns.sparkops(*expose_ui, *by_gateway).stderr
        assert ns.names("ingresses,middlewares") == []
        for page in pages:
            run("curl", "-fsL", base + page)
        time.sleep(2.5)  # Traefik may keep a deleted route for 2 s.
    assert statuses == {200}

    ns.sparkops("unexpose")
    assert ns.names("services,ingresses,middlewares,httproutes,grpcroutes") == ["demo-server"]
    assert "kubectl-sparkops/expose" not in yaml.safe_dump(ns.get(DEMO))


def test_a_grpc_route_answers_throughout_its_move_to_a_gateway_and_back(ns):
    host = f"{ns.name}.lab.test"
    ns.sparkops("expose", "connect", "--host", host, "--allow-unauthenticated")
    # The Connect server itself answers 415 to a plain GET. A 404 or a 5xx would be Traefik's.
    with statuses_of(f"http://{host}/") as statuses:
        for route, gone in (("--gateway=default/lab/http", "ingresses"), ("--class=traefik", "grpcroutes")):
            assert "connect is verified" in ns.sparkops("expose", "connect", route).stderr
            assert ns.names(gone) == []
            ns.sparkops("diff")
    assert statuses == {415}


def test_a_proof_names_the_broken_hop_or_says_what_it_cannot_tell(ns):
    def proof(*flags, code):
        return proven(ns, "ui", OPEN, *flags, timeout="6s", code=code)["proof"]

    assert "point ui.example.com there in DNS" in proof("--host", "ui.example.com", code=0)["detail"]
    assert proof("--host", f"{ns.name}.lab.test", "--port", "9", code=1)["brokenHop"] == "pod"
    assert proof("--port", "4040", "--class", "missing", code=1)["brokenHop"] == "controller"
    firewall = proof(*behind_middleware(ns, ipAllowList={"sourceRange": ["192.0.2.0/24"]}), code=0)
    assert firewall["verdict"] == "not verified" and "HTTP 403" in firewall["detail"]
    assert proof("--class", "traefik", "--issuer", "none-runs", code=0)["verdict"] == "not verified"


def test_the_manuals_commands_that_need_a_server(ns, tmp_path):
    ns.sparkops("expose", "ui", "--host", f"{ns.name}.lab.test", OPEN)
    manual.run_commands_for(ns, DEMO, tmp_path)


def test_a_bad_spec_never_takes_the_server_down(ns):
    ns.assert_refuses(DEMO, "cannot pull", "--image", "lab.test/spark:typo")
    ns.assert_refuses(DEMO, "start-connect-server.sh", "--image", "lab.test/ray:a")
    ns.assert_refuses(DEMO, "spark-submit", "--image", "lab.test/ray:a", "--preflight=image")
    ns.patch(DEMO, {"spec": {"sparkConf": {"spark.plugins": "no.such.Plugin"}}})
    ns.assert_refuses(DEMO, "no.such.Plugin")
    ns.patch(DEMO, {"spec": {"server": {"template": {"spec": {"serviceAccountName": "default"}}}}})
    ns.assert_refuses(DEMO, "serviceaccount/default may not get pods, watch pods, create pods")


def test_a_new_image_reaches_the_clients(ns):
    sessions = uses(ns)
    route = ("--host", f"{ns.name}.lab.test", "--controller=traefik", "--allow-unauthenticated")
    exposed = ns.sparkops("expose", "connect", *route, ns.user_for("expose"))
    url = exposed.stdout.strip()
    assert url == f"sc://{ns.name}.lab.test:80"
    assert "connect is verified" in exposed.stderr
    assert uses(ns) == sessions, "the probe left a session"
    assert pasted(exposed.stderr, "connect", QUERY) == "a"
    ns.sparkops("diff")

    ns.patch(DEMO, {"spec": {"image": "lab.test/spark:b", "sparkVersion": "4.1.3"}})
    assert "lab.test/spark:a → lab.test/spark:b" in ns.sparkops("diff", code=1).stdout
    with ns.running("logs", "-f", "--all-pods", "--tail=0", ns.user_for("read")) as log:
        with statuses_of(f"http://{ns.name}.lab.test", every=0.5) as statuses:
            ns.sparkops("rollout", "--strategy=restart", ns.user_for("rollout"))
        assert 502 in statuses and 404 not in statuses, "gRPC retries a 502, and gives up at a 404"
        until(
            lambda: (
                "[pod/demo-server/spark-kubernetes-driver]" in log.out()
                and "Successfully registered with driver" in log.out()
            )
        )
        assert log.out().count("Spark Connect server started") == 1
    assert pyspark(url) == "b"
    assert "spark-version" not in ns.get("service/demo-server")["spec"]["selector"]
    ns.assert_writes_nothing("rollout")
    assert ns.report("status")[0]["state"] == "Serving"
