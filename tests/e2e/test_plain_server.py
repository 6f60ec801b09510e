"""Connect and Thrift servers in a Deployment and a StatefulSet."""

import subprocess

import manual
import pytest
import yaml
from cluster import LAB, LAB_SPARK_CONF, example, pyspark, tls_secret, until
from load_spark import open_notebook

LAKE = "deployment/lake"
SLEEP = "select java_method('java.lang.Thread', 'sleep', 600000L)"


def lake():
    *rest, config, deployment = example("deployment")
    config["data"]["spark.properties"] += "".join(f"{key} {value}\n" for key, value in LAB_SPARK_CONF.items())
    return [*rest, config], deployment


def test_a_new_image_is_tried_and_a_query_awaited_before_the_patch(ns):
    rest, deployment = lake()
    ns.apply([*rest, deployment])
    ns.sparkops("expose", "connect", LAKE, "--host", "lake.lab.test", "--allow-unauthenticated")
    manual.run_commands_for(ns, LAKE)
    ns.assert_refuses(LAKE, "cannot start (StartError)", LAKE, "--image", "lab.test/pause:a")

    connect = (
        "from pyspark.sql import SparkSession as S; spark = S.builder.remote('sc://lake.lab.test:80').getOrCreate()"
    )
    with subprocess.Popen([LAB / "spark/bin/python", "-c", f"{connect}; spark.sql({SLEEP!r}).collect()"]) as query:
        try:
            until(lambda: ns.report("activity", "lake", code=None)[0]["state"] == "Busy")
            flags = ("--image", "lab.test/spark:b", "--preflight=image", "--drain-timeout=3s")
            ns.assert_refuses(LAKE, "work is still running", LAKE, *flags)
        finally:
            query.kill()

    assert "the new server serves" in ns.sparkops("rollout", LAKE, "--image", "lab.test/spark:b", "--force").stderr
    assert pyspark("sc://lake.lab.test:80") == "b"
    ns.assert_writes_nothing("rollout", LAKE)


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["thrift.port=10010", "transport.mode=http thrift.http.path=sql"])
def test_thrift_in_a_stateful_set_is_reached_by_a_tunnel_alone(ns, settings):
    rest, server = lake()
    server["kind"] = "StatefulSet"
    del server["spec"]["strategy"]
    server["spec"]["template"]["spec"]["containers"][0]["args"] = [
        "exec /opt/spark/bin/spark-submit --class org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"
        " --properties-file /conf/spark.properties spark-internal"
        + "".join(f" --hiveconf hive.server2.{setting}" for setting in settings.split())
    ]
    ns.apply([*rest, server])
    ns.sparkops("rollout", "status", "sts/lake")
    assert "plain TCP" in ns.sparkops("expose", "thrift", "sts/lake", "--host", "lake.lab.test", code=1).stderr
    ns.sparkops("rollout", "sts/lake", "--image", "lab.test/spark:b")

    beeline = next((LAB / "spark").glob("lib/python*/site-packages/pyspark/bin/beeline"))
    query = "select concat('image ', java_method('java.lang.System', 'getenv', 'LAB_IMAGE'))"
    env = {"JAVA_HOME": str(LAB / "spark/lib/jvm"), "SPARK_HOME": str(beeline.parent.parent)}
    script = f'{beeline} -u "$SPARKOPS_THRIFT_URL" -e "{query}"'
    assert "image b" in ns.sparkops("forward", "thrift", "sts/lake", "--", "sh", "-c", script, env=env).stdout

    look = f"!sh kubectl-sparkops -n {ns.name} activity sts/lake"
    script = f'{beeline} -u "$SPARKOPS_THRIFT_URL" -e "select 1" -e \'{look}\''
    said = ns.sparkops("forward", "thrift", "sts/lake", "--", "sh", "-c", script, env=env).stdout
    assert "would wait for session" in said and "s ago" in said


@pytest.mark.slow
def test_a_stateful_sets_pods_go_in_turn_each_when_it_is_idle_even_after_a_killed_run(ns):
    rest, server = lake()
    server["kind"] = "StatefulSet"
    del server["spec"]["strategy"]
    server["spec"].update(replicas=2, updateStrategy={"type": "RollingUpdate"})
    container = server["spec"]["template"]["spec"]["containers"][0]
    container["args"] = ["exec /opt/spark/sbin/start-connect-server.sh --master local[1]"]
    container["readinessProbe"] = {"tcpSocket": {"port": 15002}, "periodSeconds": 2}
    ns.apply([*rest, server])
    ns.sparkops("rollout", "status", "sts/lake")
    first = ns.get("pod/lake-0")
    words = ("rollout", "sts/lake", "--image", "lab.test/spark:b", "--preflight=none", ns.user_for("rollout"))

    broken = ns.sparkops("rollout", "sts/lake", "--image", "lab.test/pause:a", "--preflight=none", code=1)
    assert "kubectl delete pod lake-1" in broken.stderr
    ns.kubectl("delete", "pod", "lake-1")
    ns.sparkops("rollout", "sts/lake")
    assert ns.images() == ["lab.test/spark:a"] * 2

    with ns.start(*words) as killed:
        assert any("replace pod/lake-1" in line for line in killed.stderr)
        killed.kill()
    with open_notebook(f"sc://{first['status']['podIP']}:15002"):
        until(lambda: (status := ns.get("sts/lake")["status"]).get("updatedReplicas") and status["readyReplicas"] == 2)
        assert "a rollout has stopped Kubernetes" in ns.sparkops("status", "sts/lake").stdout
        assert "work is still running" in ns.sparkops(*words, "--drain-timeout=5s", code=1).stderr
        assert first["metadata"]["uid"] in ns.uids()
    assert "ended session" in ns.sparkops(*words, "--session-idle=0").stderr
    assert ns.images() == ["lab.test/spark:b"] * 2
    assert ns.get("sts/lake")["spec"]["updateStrategy"] == {"type": "RollingUpdate"}
    ns.assert_writes_nothing("rollout", "sts/lake")


@pytest.mark.slow
def test_a_server_that_is_deleted_during_the_drain_is_not_made_again(ns, tmp_path):
    rest, deployment = lake()
    ns.apply([*rest, deployment])
    ns.sparkops("rollout", "status", LAKE)
    (tmp_path / "new.yaml").write_text(yaml.safe_dump(deployment).replace("lab.test/spark:a", "lab.test/spark:b"))
    url = f"sc://{ns.pods('app=lake')[0]['status']['podIP']}:15002"
    script = (
        f"from pyspark.sql import SparkSession as S; S.builder.remote({url!r}).getOrCreate().sql({SLEEP!r}).collect()"
    )
    with subprocess.Popen([LAB / "spark/bin/python", "-c", script]) as query:
        try:
            until(lambda: ns.report("activity", code=None)[0]["state"] == "Busy")
            with ns.start("rollout", "-f", tmp_path / "new.yaml", "--preflight=none") as rolling:
                while "running work" not in rolling.stderr.readline():
                    assert rolling.poll() is None
                ns.kubectl("delete", LAKE)
                assert "is not found" in rolling.stderr.read()
        finally:
            query.kill()
    assert (rolling.returncode, ns.names("deployments")) == (1, [])


@pytest.mark.slow
def test_the_token_login_comes_before_the_route(ns):
    rest, deployment = lake()
    ns.apply([*rest, deployment])
    ns.sparkops("rollout", "status", LAKE)
    tls_secret(ns)
    ns.sparkops("expose", "connect", LAKE, "--host", "lake.lab.test", "--auth=token", "--tls-secret=lab-tls")
    assert ns.names("ingresses") == []
    ns.sparkops("rollout", LAKE)
    proof = ns.report("status", LAKE, "--probe")[0]["addresses"][0]["proof"]
    assert proof["detail"] == (
        "it asks for the token; this machine does not trust its certificate's issuer, so give clients that CA"
    )
