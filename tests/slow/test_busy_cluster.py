"""Real Spark and Ray, under a mutating webhook and the operators' own defaults."""

import signal

import yaml
from cluster import ROOT, example, pyspark, ray_job, run, until

RAY = "raycluster/demo"
SPARK = "sparkconnect/demo"


def exposed(ns, endpoint):
    return ns.sparkops("expose", endpoint, "--host", f"{ns.name}.lab.test", "--allow-unauthenticated").stdout.strip()


def tag(source, target):
    run(ROOT / "hack/lab/lab", "tag", f"lab.test/ray:{source}", f"lab.test/ray:{target}")


def test_ray_scales_with_no_restart_and_rolls_once(space):
    ns = space("raybusy")
    (cluster,) = example("ray")
    for replicas in (1, 2, 1):
        cluster["spec"]["workerGroupSpecs"][0]["replicas"] = replicas
        before = ns.uids()
        ns.apply([cluster])
        until(lambda wanted=replicas + 1: len(ns.pods()) == wanted)
        assert "evicted" not in ns.sparkops("rollout").stderr
        assert before <= ns.uids() or ns.uids() <= before
        ns.sparkops("diff")
    url = exposed(ns, "dashboard")

    ns.kubectl("apply", "-f", "-", stdin=yaml.safe_dump(cluster).replace("ray:a", "ray:b"))
    assert ns.sparkops("rollout").stderr.count("evicted pod/") == 2
    assert "image b" in ray_job(url)
    ns.assert_writes_nothing("rollout")
    ns.sparkops("diff", "--strict")


def test_spark_rolls_once_and_its_executors_show_a_removed_label(space):
    ns = space("sparkbusy")
    objects = example("connect")
    objects[-1]["spec"]["executor"]["template"]["metadata"] = {"labels": {"egress": "allowed"}}
    ns.apply(objects)
    ns.sparkops("rollout")
    url = exposed(ns, "connect")
    ns.patch(SPARK, {"spec": {"sparkVersion": "4.1.3"}})
    assert "evicted" not in ns.sparkops("rollout").stderr
    ns.sparkops("diff", "--strict")

    ns.patch(SPARK, {"spec": {"executor": {"template": {"metadata": None}}}})
    until(lambda: "egress" not in ns.kubectl("get", "configmap/demo-conf", "-o", "yaml").stdout)
    (item,) = ns.report("diff", code=1)
    assert item["verdict"] == "differs"
    assert [change["field"] for step in item["steps"] for change in step["changes"]] == ["labels[egress]"]

    ns.patch(SPARK, {"spec": {"image": "lab.test/spark:b"}})
    assert ns.sparkops("rollout").stderr.count("evicted pod/") == 1
    assert pyspark(url) == "b" and ns.pods("egress") == []
    ns.assert_writes_nothing("rollout")
    ns.sparkops("diff", "--strict")


def test_changes_behind_a_name_reach_ray(space):
    def store_secret(**values):
        ns.apply([{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": values}])

    def outdated(*flags):
        return {(entry["name"], entry["cause"]) for entry in ns.report("status", *flags)[0]["outdated"]}

    ns = space("ray18")
    tag("a", "moving")
    store_secret(password="one")
    (cluster,) = yaml.safe_load_all(yaml.safe_dump(example("ray")[0]).replace("ray:a", "ray:moving"))
    cluster["spec"]["workerGroupSpecs"][0]["replicas"] = 0
    cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "db"}}]
    ns.apply([cluster])
    ns.sparkops("rollout")
    assert outdated() == set()

    store_secret(password="two")
    tag("b", "moving")
    ns.patch(RAY, [{"op": "add", "path": "/spec/workerGroupSpecs/0/replicas", "value": 1}])
    ns.sparkops("rollout")
    assert outdated() == {("secret/db", "rewritten"), ("lab.test/ray:moving", "digest")}
    assert "secret/db was written at" in ns.sparkops("status").stdout
    ns.sparkops("diff", "--strict")
    assert "secret/db has changed" in ns.sparkops("diff", "--follow-references", code=1).stdout

    rollout = ns.start("rollout", "--follow-references", "--preflight=image")
    assert any("the image works" in line for line in rollout.stderr)
    rollout.send_signal(signal.SIGSTOP)
    tag("a", "moving")
    rollout.send_signal(signal.SIGCONT)
    assert "and the trial ran" in rollout.communicate()[1] and rollout.returncode == 1
    ns.sparkops("rollout", "--follow-references")
    assert outdated() == set()
