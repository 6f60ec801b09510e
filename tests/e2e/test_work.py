"""What a real Connect server shows of work that has no Spark job, and what its trial finds."""

import subprocess

import yaml
from cluster import LAB, example, until
from load_spark import open_notebook

DEMO = "sparkconnect/demo"
# The driver works the constant out itself, so the query never starts a job. It sleeps until the test ends.
ON_THE_DRIVER = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
spark.sql("select reflect('java.lang.Thread', 'sleep', x) from values (600000L) t(x)").collect()
"""


def test_a_missing_log_folder_and_a_query_with_no_job_each_keep_the_server(ns, tmp_path):
    *rights, server = example("connect")
    del server["spec"]["executor"]["instances"]
    server["spec"]["dynamicAllocation"] = {"enabled": True, "minExecutors": 0}
    # The default probes would add up to 20 s.
    probe = {"tcpSocket": {"port": 15002}, "periodSeconds": 1, "failureThreshold": 300}
    server["spec"]["server"]["template"]["spec"]["containers"][0] |= {"startupProbe": probe, "readinessProbe": probe}
    ns.apply([*rights, server])
    ns.sparkops("rollout", "--preflight=none")

    (pod,) = ns.pods("spark-role=connect-server")
    query = subprocess.Popen([LAB / "spark/bin/python", "-c", ON_THE_DRIVER, f"sc://{pod['status']['podIP']}"])
    try:
        server["spec"]["sparkConf"] |= {"spark.eventLog.enabled": "true", "spark.eventLog.dir": "/missing"}
        (tmp_path / "connect.yaml").write_text(yaml.safe_dump(server))
        ns.assert_refuses(DEMO, "/missing", "-f", tmp_path / "connect.yaml")

        ui = f"/api/v1/namespaces/{ns.name}/pods/demo-server:4040/proxy"
        until(lambda: "RUNNING" in ns.kubectl("get", "--raw", f"{ui}/connect/").stdout)
        ns.assert_refuses(DEMO, ": 1 Connect operation", "restart", "--preflight=none", "--drain-timeout=0")
    finally:
        query.kill()
        query.wait()


def test_a_live_session_is_waited_for_an_idle_one_is_named_and_the_event_log_is_closed(ns, tmp_path):
    events = tmp_path / "events"
    events.mkdir()
    events.chmod(0o777)
    *rights, server = example("connect")
    server["spec"]["sparkConf"] |= {"spark.eventLog.enabled": "true", "spark.eventLog.dir": "/events"}
    pod = server["spec"]["server"]["template"]["spec"]
    pod["volumes"] = [{"name": "events", "hostPath": {"path": str(events)}}]
    pod["containers"][0]["volumeMounts"] = [{"name": "events", "mountPath": "/events"}]
    ns.apply([*rights, server])
    ns.sparkops("rollout")
    (log,) = events.iterdir()
    url = f"sc://{ns.get('service/demo-server')['spec']['clusterIP']}"

    with open_notebook(url) as script:
        script.communicate()
    assert ns.report("activity")[0]["state"] == "Idle", "a script that has exited is waited for"
    with open_notebook(url):
        restart = ("restart", "--preflight=none")
        ns.assert_refuses(DEMO, "(last used ", *restart, "--drain-timeout=0")
        (done,) = ns.report("rollout", *restart, "--session-idle=8s", "--wait=false")
    (ended,) = done["ended"]
    assert ended.startswith("session ") and ended in done["message"]
    assert ns.report("rollout", "history")[0]["revisions"][-1]["ended"] == done["ended"]
    assert [path.name for path in log.iterdir() if path.suffix == ".inprogress"] == []
