"""Idle servers, and stopping and starting them, with real clients."""

import base64
import subprocess
import tarfile
import time

import pytest
import yaml
from cluster import LAB, TRUST, example, pyspark, ray_job, run, slow, tls_secret, until
from load_ray import call
from load_spark import open_notebook
from test_plain_server import lake
from test_ray_services_and_jobs import SHOP, answer, start_shop


def activity(ns):
    return ns.report("activity", code=None)[0]


def outcome(ns, *words, **options):
    (item,) = ns.report(*words, **options)
    return item["outcome"]


def on_nodes(ns):
    pods = ns.get("pods", "--field-selector=spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")["items"]
    return [pod["metadata"]["name"] for pod in pods]


def assert_stays_suspended(ns, target, file):
    assert on_nodes(ns) == []
    (status,) = ns.report("status", target)
    assert status["state"] == "Suspended" and status["reason"].startswith("by admin at 20")
    ns.sparkops("diff", target)
    ns.sparkops("diff", "-f", "-", stdin=file)
    ns.assert_writes_nothing("suspend", target)
    ns.assert_writes_nothing("rollout", target)
    ns.sparkops("rollout", "-f", "-", stdin=file)
    ns.sparkops("forward", target, code=1, says=f"kubectl sparkops resume {target}")
    assert on_nodes(ns) == [] and activity(ns)["state"] == "Suspended"


@pytest.mark.parametrize("operator", ["spark26", slow(None)])
def test_a_connect_server_is_stopped_only_when_idle_and_comes_back_with_its_login(space, operator, tmp_path):
    ns, demo = space(operator), "sparkconnect/demo"
    *rights, server = example("connect")
    server["spec"]["sparkConf"] |= {"spark.hadoop.fs.s3a.secret.key": "hunter2-hunter2", "spark.app.owner": "unseen"}
    ns.apply(rights)
    tls_secret(ns)
    host = f"{ns.name}.lab.test"
    server["spec"]["server"]["ingress"] = {"hosts": [host], "tls": [{"hosts": [host], "secretName": "lab-tls"}]}
    ns.sparkops("setup", "defaults", "--set=connect.auth=token")
    try:
        ns.sparkops("rollout", "-f", "-", stdin=(file := yaml.safe_dump(server)))
        token = base64.b64decode(ns.get("secret/demo-sparkops-token")["data"]["token"]).decode()
        url = f"sc://{host}:443/;use_ssl=true;token={token};user_id=ana"
        unused = activity(ns)
        assert (unused["state"], unused["lastUsedBy"]) == ("Idle", ""), "the rollout's test query counts as a use"

        assert pyspark(url) == "a"
        used = activity(ns)
        assert (used["state"], used["lastUsedBy"]) == ("Idle", "ana") and used["idleSeconds"] < 5
        assert used["holds"]["cpu"] == 0.05 and used["holds"]["memoryBytes"] > 512 << 20
        assert ns.report("activity", "--idle-for=1m") == []
        assert outcome(ns, "suspend", "--idle-for=1m") == "Skipped"

        ns.sparkops("report", "--to", archive := tmp_path / "report.tar.gz", says="can still hold secrets")
        with tarfile.open(archive) as tar:
            parts = {member.name.split("/", 1)[1]: tar.extractfile(member).read().decode() for member in tar}
        assert archive.stat().st_mode & 0o777 == 0o600 and "Nothing is missing" in parts["index.txt"]
        assert "Spark Connect server started" in parts["logs/demo-server/spark-kubernetes-driver.log"]
        assert "last used by ana" in parts["activity.txt"] and "unseen" not in parts["spec.yaml"]
        assert [name for name, text in parts.items() if "hunter2" in text or token in text] == []

        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(*next(iter(TRUST.items())))
            with open_notebook(url):
                ns.sparkops("suspend", "--drain-timeout=0", code=1, says="of ana (last used ")
        until(lambda: ns.report("activity", "--idle-for=3s", "--session-idle=3s"))
        user = ns.user_for("rollout", "--may-read=demo-sparkops-token")
        ns.sparkops("suspend", "--dry-run", user)
        (stopped,) = ns.report("suspend", "--idle-for=3s", "--session-idle=3s")
        assert (stopped["outcome"], stopped["freed"]) == ("Suspended", used["holds"])
        assert " of ana " in stopped["ended"][0]
        assert_stays_suspended(ns, demo, file)

        revisions = ns.report("rollout", "history")
        assert outcome(ns, "resume", user) == "Resumed"
        assert pyspark(url) == "a" and ns.report("rollout", "history") == revisions
        ns.assert_writes_nothing("resume")
        ns.assert_writes_nothing("rollout", "-f", "-", stdin=file)
    finally:
        ns.kubectl("delete", "configmap/kubectl-sparkops")


@pytest.mark.slow
@pytest.mark.parametrize("operator", ["ray18", None])
def test_a_ray_cluster_is_idle_by_its_own_records(space, operator):
    ns, demo = space(operator), "raycluster/demo"
    ns.sparkops("rollout", "-f", "-", stdin=(file := yaml.safe_dump_all(example("ray"))))
    ns.sparkops("expose", "dashboard", "--host", "night.lab.test", "--allow-unauthenticated")
    url = "http://night.lab.test"
    ray_job(url, "--submission-id=train")
    used = activity(ns)
    assert (used["state"], used["lastUsedBy"]) == ("Idle", "job train") and used["idleSeconds"] < 10

    # The job's record goes, and that of its driver stays. Our own looks do not count.
    head = ns.pods("ray.io/node-type=head")[0]["status"]["podIP"]
    call(head, "DELETE", "/api/jobs/train")
    time.sleep(5)
    ns.sparkops("doctor", code=None)
    assert used["idleSeconds"] + 5 <= activity(ns)["idleSeconds"] < used["idleSeconds"] + 20

    keeper = "ray.remote(num_cpus=0)(type('Keeper', (), {})).options(name='keeper', lifetime='detached').remote()"
    ray_job(url, script=f"import ray; ray.init(namespace='n'); ray.get({keeper}.__ray_ready__.remote())")
    time.sleep(2)
    assert activity(ns)["state"] == "Busy" and outcome(ns, "suspend", "--idle-for=1s") == "Skipped"
    ray_job(url, script="import ray; ray.init(namespace='n'); ray.kill(ray.get_actor('keeper'))")

    # A job comes in while the route is being paused.
    time.sleep(2)
    with ns.running("suspend", "--idle-for=1s") as suspend:
        until(lambda: "pausing the route" in suspend.err())
        call(head, "POST", "/api/jobs/", {"entrypoint": "sleep 8", "submission_id": "late"})
        suspend.wait(60)
        assert "it is in use: Ray job late" in suspend.err()
    assert ns.report("status")[0]["state"] == "Serving"

    (stopped,) = ns.report("suspend")
    assert (stopped["outcome"], stopped["ended"]) == ("Suspended", [])
    assert_stays_suspended(ns, demo, file)
    assert outcome(ns, "resume") == "Resumed" and "image a" in ray_job(url)
    ns.assert_writes_nothing("rollout")


@pytest.mark.slow
def test_a_ray_service_is_never_idle_and_is_stopped_by_name(space):
    file = start_shop(ns := space("ray18"))
    assert activity(ns)["state"] == "Busy" and ns.report("activity", "--idle-for=1s") == []
    assert outcome(ns, "suspend", "--all", "--idle-for=1s") == outcome(ns, "suspend", "--all") == "Skipped"
    ns.sparkops("suspend", SHOP, says="answer no call while it is suspended")
    assert_stays_suspended(ns, SHOP, file)
    ns.sparkops("resume", SHOP)
    until(lambda: answer("http://shop.lab.test") == "a", 5)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_plain_server_finishes_its_query_and_stays_down_whatever_its_file_says(ns, kind):
    rest, server = lake()
    server["kind"], server["spec"]["replicas"], target = kind, 1, f"{kind.lower()}/lake"
    del server["spec"]["strategy"]
    # Its pages then show times that are hours from those of its REST API.
    server["spec"]["template"]["spec"]["containers"][0]["env"].append({"name": "TZ", "value": "Asia/Kolkata"})
    ns.apply([*rest, server])
    ns.sparkops("expose", "connect", target, "--host", "night.lab.test", "--allow-unauthenticated")
    url = "sc://night.lab.test:80"
    assert pyspark(url) == "a"
    time.sleep(4)
    assert 3 <= activity(ns)["idleSeconds"] < 15
    assert outcome(ns, "suspend", "--all") == "Skipped", "it is not marked as ours"

    sleep = "select java_method('java.lang.Thread', 'sleep', 15000L)"
    script = f"from pyspark.sql import SparkSession as S; S.builder.remote({url!r}).getOrCreate().sql({sleep!r}).show()"
    with subprocess.Popen([LAB / "spark/bin/python", "-c", script]) as query:
        until(lambda: activity(ns)["state"] == "Busy")
        ns.sparkops("suspend", target, says="running work")
    assert query.returncode == 0
    assert_stays_suspended(ns, target, yaml.safe_dump(server))
    ns.sparkops("resume", target)
    assert pyspark(url) == "a"


@pytest.mark.slow
def test_an_old_server_is_recycled_only_in_its_window(ns):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    server = ns.uids("spark-role=connect-server")
    assert outcome(ns, "rollout", "restart", "--older-than=7d") == "Unchanged"

    def hour(offset):
        return run("date", "-d", f"{offset} hours", "+%H:00", env={"TZ": "Asia/Tokyo"}).stdout.strip()

    ns.kubectl("annotate", "sparkconnect/demo", f"kubectl-sparkops/window={hour(3)}-{hour(4)} Asia/Tokyo")
    assert outcome(ns, "rollout", "restart", "--older-than=10s") == "Deferred"
    assert ns.uids("spark-role=connect-server") == server
    is_open = f"--window={hour(-1)}-{hour(2)} Asia/Tokyo"
    assert outcome(ns, "rollout", "restart", "--older-than=10s", is_open) == "RolledOut"
    assert ns.uids("spark-role=connect-server") != server
    assert pyspark(f"sc://{ns.get('service/demo-server')['spec']['clusterIP']}") == "a"
