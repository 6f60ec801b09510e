import base64
import subprocess
import time

import pytest
import yaml
from cluster import LAB, QUERY, example, pasted, pyspark, rendered_page, run, statuses_of, tls_secret, until

DEMO = "sparkconnect/demo"
CONNECT = "from pyspark.sql import SparkSession; spark = SparkSession.builder.getOrCreate()"


def start(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")


@pytest.mark.slow
@pytest.mark.parametrize("operator", ["spark26", "spark25", None])
def test_a_new_image_reaches_the_clients(space, operator):
    ns = space(operator)
    ns.apply(example("connect"))
    if operator is None:
        ns.sparkops("rollout")
    route = ("--host", f"{ns.name}.lab.test", "--controller=traefik", "--allow-unauthenticated")
    exposed = ns.sparkops("expose", "connect", *route, ns.user_for("expose"))
    url = exposed.stdout.strip()
    assert url == f"sc://{ns.name}.lab.test:80"
    assert "connect is verified" in exposed.stderr
    assert ns.report("activity", ns.user_for("read"))[0]["uses"] == [], "the probe left a session"
    assert pasted(exposed.stderr, "connect", QUERY) == "a"
    ns.sparkops("diff")

    ns.patch(DEMO, {"spec": {"image": "lab.test/spark:b", "sparkVersion": "4.1.3"}})
    assert "lab.test/spark:a → lab.test/spark:b" in ns.sparkops("diff", code=1).stdout
    with ns.running("logs", "-f", "--all-pods", "--tail=0", ns.user_for("read")) as log:
        with statuses_of(f"http://{ns.name}.lab.test", every=0.5) as statuses:
            ns.sparkops("rollout", ns.user_for("rollout"))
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


def test_a_bad_spec_never_takes_the_server_down(space):
    ns = space("spark26")
    start(ns)
    ns.assert_refuses(DEMO, "cannot pull", "--image", "lab.test/spark:typo")
    ns.assert_refuses(DEMO, "start-connect-server.sh", "--image", "lab.test/ray:a")
    ns.assert_refuses(DEMO, "spark-submit", "--image", "lab.test/ray:a", "--preflight=image")
    ns.patch(DEMO, {"spec": {"sparkConf": {"spark.plugins": "no.such.Plugin"}}})
    ns.assert_refuses(DEMO, "no.such.Plugin")
    ns.patch(DEMO, {"spec": {"server": {"template": {"spec": {"serviceAccountName": "default"}}}}})
    ns.assert_refuses(DEMO, "serviceaccount/default may not get pods, watch pods, create pods")


@pytest.mark.slow
def test_a_setting_that_an_older_operators_shell_would_break_is_refused(space):
    ns = space("spark25")
    start(ns)
    ns.patch(DEMO, {"spec": {"sparkConf": {"spark.redaction.regex": "(?i)secret|password"}}})
    assert "unquoted" in ns.sparkops("diff", code=1).stderr
    ns.assert_refuses(DEMO, "spark.redaction.regex")
    assert "syntax error" in ns.sparkops("rollout", "--preflight=none", code=1).stderr

    ns.patch(DEMO, {"spec": {"sparkConf": {"spark.redaction.regex": "'(?i)secret|password'"}}})
    ns.sparkops("rollout")
    ns.assert_writes_nothing("rollout")


def test_a_login_is_never_missing(ns):
    start(ns)
    tls_secret(ns)
    host = f"{ns.name}.lab.test"
    said = ns.sparkops("expose", "connect", "--host", host, "--auth", "token", "--tls-secret", "lab-tls")
    assert ns.names("ingresses") == []
    ns.sparkops("rollout", "--preflight=none")
    token = base64.b64decode(ns.get("secret/demo-sparkops-token")["data"]["token"]).decode()
    assert token not in said.stdout + said.stderr
    assert "asks for the token" in ns.sparkops("expose").stderr
    assert pasted(said.stderr, "connect", QUERY) == "a"
    pyspark(f"sc://{host}:443/;use_ssl=true", code=1)

    ns.sparkops("rollout", "undo", "--preflight=none")
    assert "asks for the token" in ns.sparkops("status", "--probe").stdout


@pytest.mark.slow
def test_a_client_that_starts_during_a_rotation_is_held_and_gets_the_new_token(ns):
    ns.apply(example("connect"))
    ns.sparkops(
        "expose", "connect", "--host", f"{ns.name}.lab.test", "--auth", "token", "--tls-in-front", "--wait=false"
    )
    ns.sparkops("rollout", "--operator=absent")
    old = base64.b64decode(ns.get("secret/demo-sparkops-token")["data"]["token"]).decode()
    client = ("forward", "--", LAB / "spark/bin/python", "-c", f"{CONNECT}; {QUERY}")
    assert "--may-read demo-sparkops-token" in ns.sparkops(ns.user_for("forward"), *client, code=1).stderr
    user = ns.user_for("forward", "--may-read", "demo-sparkops-token")

    with ns.running("forward", "--local-port=0", user) as forward:
        until(lambda: "forwarding" in forward.err())
        ns.sparkops("rollout", "restart", "--rotate-token", "--preflight=none", "--wait=false", ns.user_for("rollout"))
        done = ns.sparkops(user, *client)
        assert done.stdout == "a\n" and "holding connections" in done.stderr
        assert pasted(forward.err(), "connect", QUERY) == "a"
        assert "Spark Jobs" in pasted(forward.err(), "ui")
        pyspark(f"{forward.out().split()[0]}/;token={old}", code=1)


@pytest.mark.slow
def test_a_long_query_outlasts_the_timeouts_and_holds_off_a_rollout(ns, shared):
    start(ns)
    url = ns.sparkops("expose", "connect", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated").stdout.strip()
    script = (
        f"from pyspark.sql import SparkSession as S; s = S.builder.remote('{url}/;user_id=ana').getOrCreate();"
        "s.range(1).selectExpr(\"reflect('java.lang.Thread', 'sleep', 65000L)\").collect();"
        "s.readStream.format('rate').load().writeStream.format('noop').trigger(processingTime='1 hour').start()"
    )
    query = subprocess.Popen([LAB / "spark/bin/python", "-c", script])
    proxy = f"/api/v1/namespaces/{ns.name}/pods/demo-server:4040/proxy/jobs/"
    until(lambda: "Active Jobs" in run("kubectl", "get", "--raw", proxy).stdout)
    ns.assert_refuses(DEMO, "Spark job 2", "restart", "--preflight=none", "--drain-timeout=2s")
    uses = ns.report("activity")[0]["uses"]
    assert [(use["type"], use["user"], use["rollout"]) for use in uses] == [
        ("session", "ana", "ends"),
        ("statement", "ana", "waits"),
        ("job", "ana", "waits"),
    ]
    assert all(0 <= use["ageSeconds"] < 120 for use in uses)
    assert query.wait(120) == 0
    assert "stream" in [use["type"] for use in ns.report("activity")[0]["uses"]]
    ns.assert_refuses(DEMO, "1 streaming query", "restart", "--preflight=none", "--drain-timeout=0")


@pytest.mark.slow
def test_routes_by_ingress_and_by_gateway(ns, shared):
    start(ns)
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


@pytest.mark.slow
def test_the_ui_works_in_a_browser_under_a_sub_path(ns, shared):
    start(ns)
    ns.sparkops("expose", "ui", "--host", f"{ns.name}.lab.test", "--path", "/ui/demo", "--allow-unauthenticated")
    assert "Active(2)" in rendered_page(f"http://{ns.name}.lab.test/ui/demo/executors")
