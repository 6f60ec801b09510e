"""Against the real API server and operators, with pods that are never scheduled."""

import json
import os
import signal
import subprocess
import time

import pytest
import yaml
from cluster import LAB, ROOT, example, run, slow, unscheduled, until

RAY = "raycluster/demo"
SPARK = "sparkconnect/demo"
NOW = "--wait=false"


def create(ns, name, pods):
    ns.apply(unscheduled(example(name)))
    ns.sparkops("rollout", NOW, *(["--operator=absent"] if ns.is_new else []))
    until(lambda: len(ns.pods()) == pods)


@pytest.mark.parametrize("operator", [slow("spark24"), slow("spark25"), "spark26", None])
def test_every_edit_of_a_server_is_drift_until_it_is_rolled_out(space, operator):
    ns = space(operator)
    create(ns, "connect", 1)
    ns.kubectl("label", SPARK, "owner=someone")
    ns.assert_writes_nothing("diff")
    for edit in (
        {"sparkConf": {"spark.a": "x y"}},
        {"sparkConf": {"spark.a": None}},
        {"executor": {"template": {"spec": {"hostIPC": True}}}},
    ):
        old = ns.uids()
        ns.patch(SPARK, {"spec": edit})
        ns.assert_writes_nothing("diff", code=1)
        ns.sparkops("rollout", NOW)
        assert len(ns.uids() - old) == 1
        ns.assert_writes_nothing("rollout", NOW)


def test_an_external_diff_and_a_watch_show_an_edit(ns):
    create(ns, "connect", 1)
    command = ["kubectl-sparkops", "-n", ns.name, "status", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        assert any("drift     none" in line for line in watch.stdout)
        ns.patch(SPARK, {"spec": {"sparkVersion": "4.1.3", "sparkConf": {"spark.a": "b", "spark.token": "hunter2"}}})
        assert any("drift     yes" in line for line in watch.stdout)
        watch.send_signal(signal.SIGINT)
        assert watch.wait(10) == 0
    shown = ns.sparkops("diff", code=1, env={"KUBECTL_EXTERNAL_DIFF": "diff -u"}).stdout
    assert "+  sparkConf[spark.a]: b" in shown and "hunter2" not in shown
    assert [step["action"] for step in ns.report("diff", code=1)[0]["steps"]] == ["replace"]


def test_undo_goes_back_to_an_image_that_someone_else_edited(space):
    ns = space("spark26")
    ns.apply(unscheduled(example("connect")))
    until(ns.pods)
    ns.patch(SPARK, {"spec": {"image": "lab.test/spark:b", "sparkConf": {"spark.db.password": "hunter2"}}})
    ns.sparkops("rollout", NOW)
    ns.sparkops("rollout", "undo", NOW)
    assert ns.images() == ["lab.test/spark:a"]
    assert [entry["revision"] for entry in ns.report("rollout", "history")[0]["revisions"]] == [1, 2, 3]
    assert (
        "hunter2"
        not in ns.sparkops("rollout", "history", "--revision", "2").stdout
        + ns.kubectl("get", "events,configmaps", "-o", "yaml").stdout
    )


def test_preflight_refuses_before_anything_is_touched(ns, tmp_path):
    create(ns, "ray", 3)
    ns.kubectl("create", "quota", "memory", "--hard", "requests.memory=5Gi")
    until(lambda: ns.get("quota/memory")["status"].get("used", {}).get("requests.memory") == "5Gi")
    edits = {
        "secret/missing": {"envFrom": [{"secretRef": {"name": "missing"}}]},
        "exceed the quota": {"resources": {"limits": {"memory": "4Gi"}}},
        "would not take": {"resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "1Gi"}}},
    }
    for cause, edit in edits.items():
        (cluster,) = unscheduled(example("ray"))
        cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0].update(edit)
        (tmp_path / "ray.yaml").write_text(yaml.safe_dump(cluster))
        ns.assert_refuses(RAY, cause, "-f", tmp_path / "ray.yaml")
    ns.sparkops(
        "rollout", "-f", tmp_path / "ray.yaml", "--metrics-file", tmp_path / "run.prom", code=1, says="would not take"
    )
    assert 'name="demo",state="Starting"} 1' in (tmp_path / "run.prom").read_text()
    ns.sparkops("rollout", "--image", "lab.test/ray:b", NOW)  # The quota is full, and the old pods make room.
    assert ns.images() == ["lab.test/ray:b"] * 3


def test_workers_go_a_batch_at_a_time_and_removed_groups_only_with_prune(ns):
    create(ns, "ray", 3)
    for _ in range(2):
        ns.sparkops(
            "rollout",
            "--group",
            "cpu",
            "--image",
            "lab.test/ray:b",
            "--timeout=1s",
            code=1,
            says="still waiting for cpu: 1 of 2 ready",
        )
        assert ns.images() == ["lab.test/ray:a", "lab.test/ray:a", "lab.test/ray:b"]
    ns.patch(RAY, {"spec": {"workerGroupSpecs": None}})
    ns.sparkops("rollout", NOW)
    assert len(ns.pods()) == 3
    ns.sparkops("rollout", "--prune", NOW)
    assert len(ns.pods()) == 1
    ns.patch(RAY, {"spec": {"suspend": True}})
    ns.sparkops("rollout")
    assert ns.get(RAY)["status"]["state"] == "suspended"


def test_a_second_rollout_waits_and_ctrl_c_says_how_things_stand(ns):
    create(ns, "connect", 1)
    first = ns.start("rollout", "--image", "lab.test/spark:b")
    until(lambda: ns.images() == ["lab.test/spark:b"])
    second = ns.start("rollout", NOW)
    user = ns.kubectl("auth", "whoami", "-o", "jsonpath={.status.userInfo.username}").stdout.strip()
    assert f"the rollout of {user}, which holds" in second.stderr.readline()
    holder = ns.kubectl("get", "leases", "-o", "jsonpath={.items[*].spec.holderIdentity}").stdout
    assert f"process {first.pid})" in holder
    status = ns.report("status")[0]
    assert (status["state"], status["reason"]) == ("RollingOut", f"by {user}")
    first.send_signal(signal.SIGINT)
    assert "1 of 1 pod had been evicted" in first.communicate()[1]
    assert (first.returncode, second.wait(20)) == (1, 0)
    assert ns.names("leases") == []


def test_ctrl_c_leaves_no_old_worker_to_join_a_new_head(space):
    ns = space("ray18")
    create(ns, "ray", 3)
    rollout = ns.start("rollout", "--image", "lab.test/ray:b", "--qps=5", "--burst=1")
    assert any("evicted pod/demo-head" in line for line in rollout.stderr)
    rollout.send_signal(signal.SIGINT)
    assert "3 of 3 pods had been evicted" in rollout.communicate()[1]
    assert "lab.test/ray:a" not in ns.images()


@pytest.mark.parametrize(("kind", "name", "pods"), [("spark", "connect", 1), ("ray", "ray", 3)])
def test_an_operator_adopts_our_pods_and_we_stand_in_once_it_is_gone(ns, kind, name, pods):
    create(ns, name, pods)
    ours = ns.uids()
    operator = int(run(ROOT / "hack/lab/lab", "operator", kind, ns.name).stdout)
    try:
        until(lambda: ns.report("status")[0]["operator"] == "present")
        ns.assert_writes_nothing("rollout", NOW)
        assert ns.uids() == ours
    finally:
        os.kill(operator, signal.SIGKILL)
    assert "we create it ourselves" in ns.sparkops("rollout", "--image", "lab.test/any:b", NOW).stderr
    assert ns.images() == ["lab.test/any:b"] * pods


def test_a_race_with_kuberay_leaves_one_head(space):
    ns = space("ray18")
    create(ns, "ray", 3)
    for tag in "bcd":
        ns.sparkops("rollout", "--image", f"lab.test/ray:{tag}", "--operator=absent", NOW)
        time.sleep(1)  # For KubeRay to finish what it began.
        assert ns.images("ray.io/node-type=head") == [f"lab.test/ray:{tag}"]


def head_env(name):
    return "/spec/headGroupSpec/template/spec/containers/0/env", [{"name": name, "value": "1"}]


AUTOSCALER = "/spec/enableInTreeAutoscaling", True
STORAGE = "/spec/gcsFaultToleranceOptions", {"redisAddress": "redis:6379"}
BROKEN_RULES = {
    "rayStartParams.labels in the head": [("/spec/headGroupSpec/rayStartParams/labels", "a=b")],
    "a Redis user name": [head_env("REDIS_USERNAME")],
    "a Redis password": [STORAGE, head_env("REDIS_PASSWORD")],
    "RAY_REDIS_ADDRESS": [STORAGE, head_env("RAY_REDIS_ADDRESS")],
    "external-storage-namespace": [STORAGE, ("/metadata/annotations", {"ray.io/external-storage-namespace": "a"})],
    "with no autoscaler": [head_env("RAY_enable_autoscaler_v2")],
    "beside autoscalerOptions.version": [
        AUTOSCALER,
        ("/spec/autoscalerOptions", {"version": "v2"}),
        head_env("RAY_enable_autoscaler_v2"),
    ],
    "suspend in group cpu": [AUTOSCALER, ("/spec/workerGroupSpecs/0/suspend", True)],
    "idleTimeoutSeconds in group cpu": [("/spec/workerGroupSpecs/0/idleTimeoutSeconds", 60)],
    "priority in group cpu": [("/spec/workerGroupSpecs/0/priority", 1)],
}


def test_no_pod_goes_while_kuberay_turns_the_spec_down(space, tmp_path):
    def store(*fields):
        valid = ("/spec", cluster["spec"]), ("/metadata/annotations", {})
        ns.patch(RAY, [{"op": "add", "path": path, "value": value} for path, value in (*valid, *fields)])

    def await_kuberays_refusal():
        version = ns.get(RAY)["metadata"]["resourceVersion"]
        about = f"--field-selector=reason=InvalidRayClusterSpec,involvedObject.resourceVersion={version}"
        until(lambda: ns.get("events", about)["items"], 10)

    ns = space("ray18")
    create(ns, "ray", 3)
    (cluster,) = unscheduled(example("ray"))
    pods = ns.uids()
    for cause, fields in BROKEN_RULES.items():
        store(*fields)
        await_kuberays_refusal()
        ns.assert_refuses(RAY, cause, "--image", "lab.test/ray:b")
    assert "KubeRay does not accept" in ns.sparkops("doctor", code=1).stdout

    # Only KubeRay knows which of its feature gates are on.
    store(("/spec/networkPolicy", {}))
    await_kuberays_refusal()
    ns.assert_refuses(RAY, "feature gate", "restart")
    store()
    cluster["spec"]["networkPolicy"] = {"mode": "DenyAll"}
    cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["image"] = "lab.test/ray:b"
    (tmp_path / "ray.yaml").write_text(yaml.safe_dump(cluster))
    assert "feature gate" in ns.sparkops("rollout", "-f", tmp_path / "ray.yaml", NOW, code=1).stderr
    ns.sparkops("rollout", "undo", NOW)
    assert ns.uids() == pods
    ns.sparkops("rollout", "--image", "lab.test/ray:b", NOW)


def test_a_wait_watches_and_polls_no_list(ns):
    create(ns, "ray", 3)

    def lists(seconds):
        events = ns.requests(lambda: ns.sparkops("rollout", f"--timeout={seconds}s", code=1))
        assert any(event["verb"] == "watch" for event in events)
        return sum(event["verb"] == "list" for event in events)

    assert lists(1) == lists(4)


@pytest.mark.parametrize("operator", [slow("ray15"), "ray18"])
def test_kuberays_own_samples_are_in_sync_until_they_are_edited(space, operator):
    ns = space(operator)
    release = {"ray15": "1.5.1", "ray18": "1.8.0"}[operator]
    samples = (LAB / f"operators/ray-{release}/crds").resolve().parent.parent / "samples"
    texts = [path.read_text() for path in sorted(samples.rglob("*.yaml"))]
    documents = [item for text in texts if "kind: RayCluster" in text for item in yaml.safe_load_all(text)]
    clusters = [item for item in documents if item and item.get("kind") == "RayCluster"]
    for number, cluster in enumerate(unscheduled(clusters)):
        cluster["metadata"] = {"name": f"sample-{number}", "annotations": cluster["metadata"].get("annotations", {})}
        ns.kubectl("create", "-f", "-", stdin=json.dumps(cluster), code=None)

    def with_heads():
        return {pod["metadata"]["labels"]["ray.io/cluster"] for pod in ns.pods("ray.io/node-type=head")}

    # Some samples need a feature gate, a scheduler or an account that the lab lacks, and get no pod.
    until(lambda: len(with_heads()) > 0.6 * len(clusters), 150)
    made = sorted(with_heads())
    assert len(clusters) > 25

    def drifted():
        return {
            item["name"]: item.get("steps", item.get("error"))
            for item in ns.report("diff", "raycluster", *made, code=None)
            if not item.get("inSync")
        }

    assert drifted() == {}
    assert "KubeRay does not accept" not in ns.sparkops("diff", "raycluster", *made).stderr
    for name in made:
        # Any edit lets a field count as removed, so this one shows that KubeRay's additions still do not.
        ns.patch(f"raycluster/{name}", {"spec": {"headServiceAnnotations": {"edited": "yes"}}})
    assert drifted() == {}
    for name in made:
        ns.patch(f"raycluster/{name}", {"spec": {"headGroupSpec": {"rayStartParams": {"object-manager-port": "7777"}}}})
    assert sorted(drifted()) == made
    ns.kubectl("delete", "rayclusters", "--all", "--wait=false")
    for name in ns.names("rayclusters"):
        ns.kubectl("patch", f"raycluster/{name}", "--type=merge", "-p", '{"metadata":{"finalizers":null}}', code=None)


def test_bad_input_gets_one_message_and_no_write(ns, tmp_path):
    create(ns, "connect", 1)
    misspelt = tmp_path / "connect.yaml"
    misspelt.write_text((ROOT / "examples/connect.yaml").read_text().replace("memory: 1g", "memroy: 1g"))
    failed = ns.sparkops("rollout", "-f", misspelt, code=1).stderr
    assert "connect.yaml:24" in failed and "did you mean memory?" in failed
    assert "did you mean demo?" in ns.sparkops("diff", "dmeo", code=2).stderr
    assert (
        "list sparkconnects.sparkoperator.k8s.io"
        in ns.sparkops("status", "sparkconnects", "--as", "nobody", code=1).stderr
    )
    ns.assert_writes_nothing("expose", "connect", "--host", f"{ns.name}.lab.test", code=1, says="connect has no login")
    ns.assert_writes_nothing(
        "expose", "connect", "--host", "http://A", "--allow-unauthenticated", code=1, says="is not a DNS name"
    )


@pytest.mark.alone
def test_a_fleet_whose_defaults_cannot_be_read_is_not_rolled(ns):
    create(ns, "connect", 1)
    user = f"{ns.name}-dev"
    rights = "--resource=sparkconnects,rayclusters,sparkapplications.spark.apache.org,pods,services"
    ns.kubectl("create", "clusterrole", user, "--verb=*", rights)
    ns.kubectl("create", "clusterrole", f"{user}-lists", "--verb=list", "--resource=configmaps")
    try:
        for role in (user, f"{user}-lists"):
            ns.kubectl("create", "clusterrolebinding", role, f"--clusterrole={role}", f"--user={user}")
        ns.kubectl("-n", "kube-public", "delete", "rolebinding", "kubectl-sparkops", "--ignore-not-found")
        said = ns.sparkops("rollout", "restart", "-A", NOW, "--as", user, code=1).stderr
        assert "cannot tell whether the cluster's defaults narrow -A" in said
    finally:
        ns.kubectl("delete", "clusterrole,clusterrolebinding", user, f"{user}-lists", "--ignore-not-found")


def test_the_edit_role_is_enough(ns):
    ns.apply(unscheduled(example("connect")))
    ns.kubectl("create", "role", "kind", "--verb=*", "--resource=sparkconnects")
    ns.kubectl("create", "rolebinding", "kind", "--role=kind", "--user=dev")
    assert "cannot list services (Forbidden)" in ns.sparkops("rollout", SPARK, "--as", "dev", code=1).stderr
    ns.kubectl("create", "rolebinding", "edit", "--clusterrole=edit", "--user=dev")
    ns.sparkops("rollout", "--image", "lab.test/spark:b", NOW, "--as", "dev")
    ns.sparkops(
        "expose",
        "connect",
        "--host",
        f"{ns.name}.lab.test",
        "--class",
        "traefik",
        "--allow-unauthenticated",
        NOW,
        "--as",
        "dev",
    )
    ns.sparkops("diff")
    assert ns.images() == ["lab.test/spark:b"]
