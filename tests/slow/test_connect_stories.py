"""Long stories of a real Connect server."""

import base64
import subprocess

from cluster import LAB, QUERY, example, pasted, pyspark, rendered_page, run, until

DEMO = "sparkconnect/demo"
CONNECT = "from pyspark.sql import SparkSession; spark = SparkSession.builder.getOrCreate()"


def start(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")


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
        pyspark(f"{forward.out().split()[0]}/;token={old}", code=1, says="UNAUTHENTICATED")


def test_a_long_query_outlasts_the_timeouts_and_holds_off_a_rollout(ns):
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
        ("statement", "ana", "waits"),
        ("session", "ana", "waits"),
        ("job", "ana", "waits"),
    ]
    assert all(0 <= use["ageSeconds"] < 120 for use in uses)
    assert query.wait(120) == 0
    assert "stream" in [use["type"] for use in ns.report("activity")[0]["uses"]]
    ns.assert_refuses(DEMO, "1 streaming query", "restart", "--preflight=none", "--drain-timeout=0")


def test_the_ui_works_in_a_browser_under_a_sub_path(ns):
    start(ns)
    ns.sparkops("expose", "ui", "--host", f"{ns.name}.lab.test", "--path", "/ui/demo", "--allow-unauthenticated")
    assert "Active(2)" in rendered_page(f"http://{ns.name}.lab.test/ui/demo/executors")
