"""Each kind is found idle, suspended and resumed, with real clients, and an old server is recycled."""

import subprocess
import time

import pytest
import yaml
from cluster import LAB, example, pyspark, ray_job, run, until
from load_ray import call
from night import activity, assert_stays_suspended, outcome
from test_plain_server import lake
from test_ray_services_and_jobs import SHOP, answer, start_shop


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


def test_a_ray_service_is_never_idle_and_is_stopped_by_name(space):
    file = start_shop(ns := space("ray18"))
    assert activity(ns)["state"] == "Busy" and ns.report("activity", "--idle-for=1s") == []
    assert outcome(ns, "suspend", "--all", "--idle-for=1s") == outcome(ns, "suspend", "--all") == "Skipped"
    ns.sparkops("suspend", SHOP, says="answer no call while it is suspended")
    assert_stays_suspended(ns, SHOP, file)
    ns.sparkops("resume", SHOP)
    until(lambda: answer("http://shop.lab.test") == "a", 5)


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
