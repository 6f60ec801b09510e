"""What counts as drift, against the real operators, their defaults and a webhook. No pod is scheduled."""

import json
import shlex
import sys
import time

import pytest
import yaml
from cluster import LAB, ROOT, example, main_container, run, unscheduled, until

NOW = "--wait=false"
RAY = "raycluster/demo"
SPARK = "sparkconnect/demo"
HEAD = "ray.io/node-type=head"
HEAD_POD = "/spec/headGroupSpec/template"
WORKER_POD = "/spec/workerGroupSpecs/0/template"


def start(ns, objects, pods):
    ns.apply(unscheduled(objects))
    until(lambda: len(ns.pods()) == pods and ns.names("services"))


def start_case(ns, name, pods=1):
    objects = list(yaml.safe_load_all((ROOT / f"tests/drift/{name}.yaml").read_text()))
    start(ns, objects, pods)
    return f"{objects[-1]['kind'].lower()}/{objects[-1]['metadata']['name']}"


def put(path, value):
    return {"op": "add", "path": path, "value": value}


def drop(path):
    return {"op": "remove", "path": path}


def as_reader(ns):
    ns.kubectl("delete", "role,rolebinding", "only-reads", "--ignore-not-found")
    ns.kubectl(
        "create", "role", "only-reads", "--verb=get,list", "--resource=pods,services,cm,rayclusters,sparkconnects"
    )
    ns.kubectl("create", "rolebinding", "only-reads", "--role=only-reads", "--user=only-reads")
    until(lambda: ns.kubectl("auth", "can-i", "list", "pods", "--as=only-reads", code=None).returncode == 0)
    return "--as=only-reads"


def scale(ns, target, replicas):
    ns.patch(target, [put("/spec/workerGroupSpecs/0/replicas", replicas)])
    until(lambda: len(ns.pods()) == replicas + 1)
    until(lambda: (seen := ns.get(target))["status"]["observedGeneration"] == seen["metadata"]["generation"])


def changes(ns, *words):
    return [change for step in ns.report("diff", *words, code=1)[0]["steps"] for change in step["changes"]]


def follow_hint(ns, text):
    run(*shlex.split(text[text.rindex("kubectl ") :].splitlines()[0]))


def test_a_slice_of_the_sweep_meets_its_targets():
    run(sys.executable, ROOT / "tests/sweep/pods.py", "--sample", "40", "--seed", "3")


def test_scaling_is_no_drift_under_defaults_and_a_webhook(space):
    ns = space("raybusy")
    target = start_case(ns, "operator-defaults-restart-head-after-scaling", 3)
    reader = as_reader(ns)
    head = ns.uids(HEAD)
    ns.sparkops("diff", "--strict")
    time.sleep(1.1)  # Times are in seconds.
    scale(ns, target, 3)
    ns.sparkops("diff", "--strict")
    for replicas in (4, 1, 0, 2):
        scale(ns, target, replicas)
        ns.sparkops("diff", reader)
        ns.assert_writes_nothing("rollout", NOW)
    assert ns.uids(HEAD) == head


def test_what_cannot_be_told_is_shown_and_counts_only_when_strict(space):
    ns = space("raybusy")
    start(ns, example("ray"), 3)
    time.sleep(1.1)
    scale(ns, RAY, 1)
    (item,) = ns.report("diff")
    assert (item["verdict"], item["inSync"]) == ("unknown", True)
    doubt = next(doubt for doubt in item["unknown"] if doubt["field"] == "labels[cost-centre]")
    assert "a pod that the operator makes" in doubt["settledBy"] and not doubt["countsAsDrift"]
    assert "? unknown pod/demo-head" in ns.sparkops("diff", "--strict", code=1).stdout
    assert "drift     unknown" in ns.sparkops("status").stdout


def test_one_worker_shows_that_a_default_is_no_edit(space):
    ns = space("raybusy")
    start(ns, example("ray"), 3)
    time.sleep(3)
    ns.patch(RAY, [put("/spec/workerGroupSpecs/0/scaleStrategy", {"workersToDelete": []})])
    assert "cannot tell" in ns.sparkops("diff", code=1).stdout
    before, head = ns.uids(), ns.uids(HEAD)
    assert "its successor shows what KubeRay makes" in ns.sparkops("rollout", NOW).stderr
    assert len(before - ns.uids()) == 1 and ns.uids(HEAD) == head
    assert all("kubectl-sparkops/revision" in pod["metadata"]["annotations"] for pod in ns.pods())
    ns.sparkops("diff", "raycluster", "--strict", as_reader(ns))
    ns.assert_writes_nothing("rollout", NOW)


def test_one_worker_shows_that_a_label_was_removed_everywhere(space):
    ns = space("ray18")
    (cluster,) = example("ray")
    for group in (cluster["spec"]["headGroupSpec"], *cluster["spec"]["workerGroupSpecs"]):
        group["template"]["metadata"] = {"labels": {"egress": "allowed"}}
    start(ns, [cluster], 3)
    time.sleep(1.1)
    scale(ns, RAY, 3)  # A new worker that has the label does not vouch for it once it is removed.
    ns.patch(RAY, [drop(f"{pod}/metadata") for pod in (HEAD_POD, WORKER_POD)])
    assert [doubt["countsAsDrift"] for doubt in ns.report("diff", code=1)[0]["unknown"]] == [True, True]
    assert "its successor shows what KubeRay makes" in ns.sparkops("rollout", NOW).stderr
    assert ns.pods("egress") == [] and len(ns.pods()) == 4


def test_an_edit_of_one_group_leaves_the_head_alone_under_defaults(space):
    ns = space("raybusy")
    (cluster,) = example("ray")
    cluster["spec"]["workerGroupSpecs"][0]["replicas"] = 1
    start(ns, [cluster], 2)
    head = ns.uids(HEAD)
    ns.sparkops("rollout", "--group", "cpu", "--image", "lab.test/ray:b", NOW)
    assert (ns.uids(HEAD), ns.images()) == (head, ["lab.test/ray:a", "lab.test/ray:b"])
    ns.sparkops("diff", "--strict")


def test_a_dry_run_tells_an_edit_from_a_webhooks_value(space):
    ns = space("sparkbusy")
    objects = example("connect")
    objects[-1]["spec"]["server"]["template"]["spec"]["containers"][0]["env"] = [{"name": "TIER", "value": "gold"}]
    start(ns, objects, 1)
    ns.patch(SPARK, [put("/spec/server/service", {"metadata": {"name": "demo-server", "labels": {"a": "b"}}})])
    ns.assert_writes_nothing("diff", "--strict")
    ns.patch(SPARK, [put("/spec/server/template/spec/containers/0/env/0/value", "silver")])
    (change,) = changes(ns)
    assert (change["before"], change["after"]) == ("site-gold", "silver") and "dry run" in change["evidence"]
    assert "evidence: in a dry run" in ns.sparkops("diff", "--explain", code=1).stdout
    assert "needs the right" in ns.sparkops("diff", as_reader(ns), code=1).stdout


def test_a_resize_is_no_drift_and_an_image_changed_by_hand_is(space):
    ns = space("ray18")
    start(ns, example("ray"), 3)
    name = ns.pods(HEAD)[0]["metadata"]["name"]
    bigger = {"spec": {"containers": [{"name": "ray-head", "resources": {"requests": {"cpu": "80m"}}}]}}
    ns.kubectl("patch", "pod", name, "--subresource=resize", "-p", json.dumps(bigger))
    ns.sparkops("diff", "--strict")
    ns.patch(RAY, [put("/spec/workerGroupSpecs/0/maxReplicas", 9)])
    ns.assert_writes_nothing("rollout", NOW)
    ns.kubectl("set", "image", f"pod/{name}", "ray-head=lab.test/ray:b")
    assert "changed by hand" in ns.sparkops("diff", code=1).stdout


@pytest.mark.parametrize(
    ("case", "edit", "expected"),
    [
        (
            "removed-volume-named-ray-logs",
            [drop(f"{HEAD_POD}/spec/volumes"), drop(f"{HEAD_POD}/spec/containers/0/volumeMounts")],
            {"field": "volumes[ray-logs]", "after": None},
        ),
        (
            "removed-service-account-on-autoscaling-head",
            [drop(f"{HEAD_POD}/spec/serviceAccountName")],
            {"field": "serviceAccountName", "before": "bucket-reader", "after": "alder"},
        ),
    ],
)
def test_a_removal_under_a_name_of_kuberays_is_seen(space, case, edit, expected):
    ns = space("ray18")
    ns.patch(start_case(ns, case), edit)
    assert any(expected.items() <= change.items() for change in changes(ns))


def test_a_template_that_was_changed_back_restarts_nothing(space):
    def set_shift(value):
        ns.patch(target, [put("/spec/executor/template/spec/containers/0/env/0/value", value)])
        until(lambda: value in ns.kubectl("get", "configmap/kapok-conf", "-o", "yaml").stdout)

    ns = space("spark26")
    target = start_case(ns, "executor-template-edited-and-reverted")
    set_shift("night")
    assert ns.report("diff", code=1)[0]["verdict"] == "differs"
    set_shift("day")
    assert ns.report("diff")[0]["unknown"][0]["field"] == "executor template"
    ns.assert_writes_nothing("rollout", NOW)


def test_an_overridden_setting_warns_and_restarts_nothing(space, tmp_path):
    ns = space("spark26")
    start_case(ns, "overridden-setting-restarts-server")
    (edited,) = unscheduled(
        [yaml.safe_load((ROOT / "tests/drift/overridden-setting-restarts-server.yaml").read_text())]
    )
    warning = "spark.kubernetes.executor.podNamePrefix has no effect"
    assert warning in ns.sparkops("diff").stderr and warning in ns.sparkops("doctor").stdout
    for prefix in ("unstamped", "stamped"):
        edited["spec"]["sparkConf"]["spark.kubernetes.executor.podNamePrefix"] = prefix
        (tmp_path / "a.yaml").write_text(yaml.safe_dump(edited))
        assert warning in ns.sparkops("render", "-f", tmp_path / "a.yaml").stderr
        server = ns.uids()
        ns.sparkops("rollout", "-f", tmp_path / "a.yaml", NOW)
        assert ns.uids() == server
        ns.sparkops("rollout", "restart", NOW)


def test_a_renamed_head_service_is_refused_until_it_is_made(space):
    ns = space("ray18")
    target = start_case(ns, "renamed-head-service", 3)
    ns.patch(target, [put("/spec/headGroupSpec/headService/metadata/name", "gorse-entry")])
    assert {"field": "metadata.name", "before": "gorse-front", "after": "gorse-entry"} in changes(ns)
    ns.assert_refuses(target, "never updates service/gorse-front", NOW)
    follow_hint(ns, ns.sparkops("rollout", NOW, code=1).stderr)
    until(lambda: ns.names("services") == ["gorse-entry"])
    ns.sparkops("rollout", NOW, "--max-unavailable=2")
    ns.sparkops("diff", "--strict")


def test_a_service_type_that_kuberay_does_not_follow_is_shown(space):
    ns = space("ray18")
    target = start_case(ns, "head-service-edit-unreported")
    ns.patch(target, {"spec": {"headServiceAnnotations": {"a": "b"}}})
    assert "never updates service/guava-head-svc" in ns.sparkops("diff").stderr
    ns.patch(target, {"spec": {"headGroupSpec": {"serviceType": "LoadBalancer"}}})
    assert {"field": "spec.type", "before": "ClusterIP", "after": "LoadBalancer"} in changes(ns)
    assert "kubectl delete service guava-head-svc" in ns.sparkops("rollout", NOW).stderr
    ns.assert_refuses(target, "kubectl delete service guava-head-svc", "restart", NOW)


def test_a_stale_selector_of_the_head_service_is_mended(space):
    ns = space("ray18")
    start(ns, example("ray"), 3)
    ns.patch(RAY, [put(f"{HEAD_POD}/metadata", {"labels": {"app.kubernetes.io/name": "ours"}})])
    ns.sparkops("rollout", NOW)
    selector = ns.get("service/demo-head-svc")["spec"]["selector"]
    assert ns.uids(",".join(f"{key}={value}" for key, value in selector.items())) == ns.uids(HEAD) != set()
    ns.sparkops("diff", "--strict")


def test_a_new_head_account_must_have_the_autoscalers_rights(space):
    ns = space("ray18")
    target = start_case(ns, "new-head-account-lacks-autoscaler-rights")
    ns.patch(target, [put(f"{HEAD_POD}/spec/serviceAccountName", "lake-reader")])
    ns.assert_refuses(target, "rolebinding/willow", NOW)
    follow_hint(ns, ns.sparkops("rollout", NOW, code=1).stderr)
    ns.sparkops("rollout", NOW)
    assert ns.pods()[0]["spec"]["serviceAccountName"] == "lake-reader"
    ns.kubectl("auth", "can-i", "patch", target, "--as", f"system:serviceaccount:{ns.name}:lake-reader")


def test_a_login_is_found_behind_a_meshs_proxy(space):
    ns = space("raybusy")
    target = start_case(ns, "mesh-proxy-first-token-route")
    ns.sparkops(
        "expose",
        "dashboard",
        target,
        "--host",
        "fir.lab.test",
        "--auth",
        "token",
        "--tls-in-front",
        "--class=traefik",
        NOW,
    )
    ns.sparkops("rollout", NOW)
    (head,) = ns.pods()
    assert head["spec"]["containers"][0]["name"] == "mesh-proxy"
    assert {"name": "RAY_AUTH_MODE", "value": "token"} in main_container(head)["env"]
    assert len(ns.names("ingresses")) == 1
    ns.sparkops("diff", "--strict")


def test_the_ports_of_a_heads_own_command_are_used(space):
    ns = space("ray18")
    target = start_case(ns, "own-start-command-ports-ignored")
    flags = "--allow-unauthenticated", "--class=traefik", NOW
    for endpoint, port in (("dashboard", 8266), ("serve", 8100)):
        ns.sparkops("expose", endpoint, "--host", f"{endpoint}.lab.test", *flags)
        assert ns.get(f"service/teak-sparkops-{endpoint}")["spec"]["ports"][0]["targetPort"] == port
    ns.patch(target, [put(f"{HEAD_POD}/spec/containers/0/args", ["ray start --head --dashboard-port=$PORT --block"])])
    assert "which is a guess" in ns.sparkops("diff", code=1).stderr


def test_a_file_that_was_just_applied_is_in_sync(ns, tmp_path):
    samples = (LAB / "operators/ray-1.8.0/crds").resolve().parent.parent / "samples"
    texts = [path.read_text() for path in sorted(samples.rglob("*.yaml"))]
    documents = [item for text in texts if "kind: RayCluster" in text for item in yaml.safe_load_all(text)]
    clusters = [item for item in documents if item and item.get("kind") == "RayCluster"]
    for number, cluster in enumerate(clusters):
        cluster["metadata"] = {"name": f"sample-{number}", "annotations": cluster["metadata"].get("annotations", {})}
    ns.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(clusters), code=None)
    stored = [cluster for cluster in clusters if cluster["metadata"]["name"] in set(ns.names("rayclusters"))]
    assert len(stored) > 25
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(stored))
    items = ns.report("diff", "-f", tmp_path / "all.yaml", code=1)  # With no operator, the pods are missing.
    assert [step for item in items for step in item["steps"] if step["kind"] == "RayCluster"] == []


def test_a_stored_spec_that_a_webhook_would_deny_only_warns(space, tmp_path):
    ns = space("spark26")
    objects = example("connect")
    objects[-1]["spec"]["sparkConf"]["spark.kubernetes.authenticate.driver.serviceAccountName"] = "spark"
    start(ns, objects, 1)
    (tmp_path / "a.yaml").write_text(yaml.safe_dump_all(unscheduled(objects)))
    for words in (["diff"], ["diff", "-f", tmp_path / "a.yaml"], ["status"], ["rollout", "restart", NOW]):
        assert "is not allowed" in ns.sparkops(*words).stderr
    ns.sparkops("rollout", "--image", "lab.test/spark:b", NOW)
    assert ns.images() == ["lab.test/spark:b"]
    ns.assert_refuses(SPARK, "is not allowed", "-f", tmp_path / "a.yaml")
    ns.assert_refuses(SPARK, "cannot build the pods", "restart", "--operator=absent")


def test_memory_follows_the_pods_that_exist(ns):
    (huge,) = unscheduled(example("ray"))
    group = {**huge["spec"]["workerGroupSpecs"][0], "replicas": 20_000, "maxReplicas": 20_000}
    huge["spec"]["workerGroupSpecs"] = [{**group, "groupName": f"g{number}"} for number in range(50)]
    *_, bad = example("connect")
    bad["spec"]["server"]["template"]["spec"]["containers"] = "none"
    ns.apply([huge, bad])
    capped = "prlimit", f"--data={256 << 20}", "kubectl-sparkops", "-n", ns.name
    report = json.loads(run(*capped, "diff", "-o", "json", code=2).stdout)
    assert report["summary"]["create"] == 50 * 20_000 + 2 and "must be a list" in report["items"][1]["error"]
    assert "20000 wanted" in run(*capped, "status", "--all", code=1).stdout
