"""Which commands take the opt-in kinds, and what the real controllers make of an edit. No pod runs."""

import copy
import json
import time

import yaml
from cluster import KUBEFLOW, ROOT, example, run, unscheduled, until
from routes import NOW

NO_TRIAL = ("--preflight=none", "--force", "--wait=false")


def everything():
    """One of each kind, beside a Deployment that is none of ours."""
    objects = unscheduled(example("connect"))
    for name in ("kubeflow", "deployment", "rayservice", "rayjob"):
        objects += [item for item in unscheduled(example(name)) if item not in objects]
    other = copy.deepcopy(next(item for item in objects if item["kind"] == "Deployment"))
    other["metadata"]["name"] = "web"
    other["spec"]["template"]["spec"]["containers"][0]["args"] = ["sleep infinity"]
    return [*objects, other]


def kinds_in(items):
    return sorted(f"{item['kind']}/{item['name']}" for item in items)


def test_no_script_starts_acting_on_them(ns, cluster_defaults):
    cluster_defaults(f"allow.podsIn={ns.name}")
    objects = everything()
    ns.apply(objects)
    before = {item["metadata"]["uid"]: item["spec"] for item in ns.get(f"deployments,{KUBEFLOW},rayservices")["items"]}
    file = yaml.safe_dump_all(objects).replace("lab.test/spark:a", "lab.test/spark:b")
    for selection in (["-f", "-"], ["--all"], ["-A", "--namespaces", ns.name], []):
        assert kinds_in(ns.report("diff", *selection, stdin=file, code=1)) == ["SparkConnect/demo"]
        assert kinds_in(ns.report("rollout", *selection, "--dry-run", stdin=file)) == ["SparkConnect/demo"]
    assert kinds_in(ns.report("rollout", "-f", "-", *NOW, stdin=file)) == ["SparkConnect/demo"]
    assert "If you mean deployment/lake" in ns.sparkops("rollout", "restart", "lake", code=1).stderr
    assert len(ns.report("setup", "crds", "--dry-run")) == 3
    after = {item["metadata"]["uid"]: item["spec"] for item in ns.get(f"deployments,{KUBEFLOW},rayservices")["items"]}
    assert after == before

    assert kinds_in(ns.report("diff", "deployment", "-f", "-", stdin=file, code=1)) == ["Deployment/lake"]
    assert len(ns.report("diff", "--kinds", "all", code=None)) == 6
    assert 'has "rayservise"' in ns.sparkops("setup", "defaults", "--set", "general.kinds=rayservise", code=2).stderr
    ns.sparkops("setup", "defaults", "--set", "general.kinds=deploy")
    for selection in (["-f", "-"], []):
        found = kinds_in(ns.report("diff", *selection, stdin=file, code=None))
        assert found == ["Deployment/lake", "SparkConnect/demo"]


def test_status_shows_them_to_whoever_may_list_them(ns):
    ns.apply(everything())
    assert [item["name"] for item in ns.report("status")] == ["demo", "lake", "train", "shop", "nightly", "report"]
    assert kinds_in(ns.report("status", ns.user_for("read"))) == ["SparkConnect/demo"]
    only_kubeflow = ns.user_for("rollout", KUBEFLOW)
    assert kinds_in(ns.report("status", only_kubeflow)) == ["SparkApplication/report"]
    ns.sparkops(
        "expose",
        "ui",
        f"{KUBEFLOW}/report",
        "--host",
        "a.lab.test",
        "--controller=traefik",
        "--allow-unauthenticated",
        *NOW,
        only_kubeflow,
    )

    ns.patch("rayservice/shop", {"metadata": {"annotations": {"kubectl-sparkops/expose": "damaged"}}})
    assert "error" in ns.report("status")[3]
    ns.sparkops("status", "rayservice/shop", code=1)


def test_a_name_in_both_groups_means_apaches(ns):
    ns.apply(example("kubeflow"))
    assert ns.report("status", "sparkapplication/report")[0]["apiVersion"] == "sparkoperator.k8s.io/v1beta2"
    apaches = example("apache")[-1]
    apaches["metadata"]["name"] = "report"
    ns.apply([apaches])
    for words in (["sparkapp/report"], ["sparkapplication", "report"], ["report"], ["sparkapplications", "--all"]):
        done = ns.sparkops("diff", *words, "-o", "json", code=1)
        assert [item["apiVersion"] for item in json.loads(done.stdout)["items"]] == ["spark.apache.org/v1"]
        assert words == ["report"] or f"name {KUBEFLOW}" in done.stderr
    for index, target in enumerate(("sparkapplication/report", f"{KUBEFLOW}/report")):
        ns.sparkops("expose", "ui", target, "--host", f"{ns.name}-{index}.lab.test", "--allow-unauthenticated", *NOW)
    assert len(ns.names("ingresses")) == 2


def test_a_job_is_rerun_only_by_name(ns):
    objects = example("kubeflow")
    ns.apply(objects)
    file = yaml.safe_dump_all(objects).replace("lab.test/spark:a", "lab.test/spark:b")
    assert "submits the job again" in ns.sparkops("diff", "sparkapplication", "-f", "-", stdin=file, code=1).stderr
    ns.sparkops("rollout", KUBEFLOW, "-f", "-", *NO_TRIAL, stdin=file, code=1)
    ns.sparkops("rollout", KUBEFLOW, "-f", "-", "--rerun", stdin=file, code=2)
    ns.sparkops("rollout", "restart", KUBEFLOW, *NO_TRIAL, code=1)
    outcomes = {item["outcome"] for item in ns.report("rollout", "restart", "--all", "--kinds=all", *NO_TRIAL)}
    assert outcomes == {"Skipped"}
    assert ns.get(f"{KUBEFLOW}/report")["metadata"]["generation"] == 1
    ns.sparkops("rollout", f"{KUBEFLOW}/report", "-f", "-", "--rerun", *NO_TRIAL, stdin=file)
    ns.sparkops("rollout", "restart", f"{KUBEFLOW}/report", *NO_TRIAL)
    assert ns.get(f"{KUBEFLOW}/report")["metadata"]["generation"] == 3
    ns.sparkops("diff", KUBEFLOW, "-f", "-", stdin=file)


def test_kuberay_does_to_a_rayservice_what_diff_says(space):
    ns = space("ray18")
    config, service = unscheduled(example("rayservice"))
    cluster = service["spec"]["rayClusterConfig"]
    head = cluster["headGroupSpec"]["template"]
    group = {"groupName": "cpu", "replicas": 0, "template": copy.deepcopy(head)}

    def kuberays_cluster():
        name = ns.get("rayservice/shop").get("status", {}).get("pendingServiceStatus", {}).get("rayClusterName")
        return name in ns.names("rayclusters") and (name, ns.get(f"raycluster/{name}")["metadata"]["generation"])

    ns.apply([config, service])
    for edit, said in (
        (lambda: cluster.update(workerGroupSpecs=[group]), "in place"),
        (lambda: group.update(maxReplicas=7), "does nothing"),
        (lambda: head["spec"].update(tolerations=[{"key": "a", "operator": "Exists"}]), "does nothing"),
        (lambda: head.update(metadata={"annotations": {"a": "b"}}), "new cluster"),
        (lambda: cluster["workerGroupSpecs"].insert(0, {**group, "groupName": "first"}), "new cluster"),
    ):
        before = until(kuberays_cluster)
        edit()
        file = yaml.safe_dump(service)
        assert (
            said
            in ns.report("diff", "rayservice", "-f", "-", stdin=file, code=1)[0]["steps"][0]["changes"][0]["effect"]
        )
        ns.sparkops("rollout", "rayservice", "-f", "-", *NO_TRIAL, stdin=file)
        if said == "does nothing":
            time.sleep(3)  # KubeRay looks every 2 s, and gives no sign of it.
        else:
            until(lambda before=before: kuberays_cluster() not in (False, before), 20)
        after = until(kuberays_cluster)
        assert said == ("new cluster" if after[0] != before[0] else "in place" if after != before else "does nothing")

    children = [item for item in ns.report("status") if item["kind"] == "RayCluster"]
    assert {item["parent"]["name"] for item in children} == {"shop"}


def test_a_file_is_in_sync_with_what_the_api_server_made_of_it(ns):
    *rest, deployment = unscheduled(example("deployment"))
    del deployment["spec"]["strategy"]
    container = deployment["spec"]["template"]["spec"]["containers"][0]
    container.update(ports=[{"containerPort": 15002}], readinessProbe={"tcpSocket": {"port": 15002}})
    stateful = {**copy.deepcopy(deployment), "kind": "StatefulSet"}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    stateful["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    ns.apply([*rest, deployment, stateful])
    until(lambda: ns.get("deployment/lake")["status"].get("updatedReplicas"))
    file = yaml.safe_dump_all([deployment, stateful])
    ns.sparkops("diff", "--kinds=all", "-f", "-", stdin=file)

    edited = file.replace("50m", "60m")
    for item in ns.report("diff", "--kinds=all", "-f", "-", stdin=edited, code=1):
        assert [change["after"] for change in item["steps"][0]["changes"]] == ["60m"]

    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "lake", "uid": ns.get("cm/lake")["metadata"]["uid"]}
    ns.patch("statefulset/lake", {"metadata": {"ownerReferences": [owner]}})
    assert "owns it" in ns.sparkops("rollout", "restart", "sts/lake", code=1).stderr
    assert "owns it" in ns.sparkops("expose", "ui", "sts/lake", "--host", "a.lab.test", code=1).stderr


def test_the_chart_grants_a_kind_only_when_asked():
    plain = run("helm", "template", ROOT / "deploy/chart").stdout
    assert "deployments" not in plain
    assert "deployments" in run("helm", "template", ROOT / "deploy/chart", "--set", "kinds={deployment}").stdout
    run("helm", "template", ROOT / "deploy/chart", "--set", "kinds={typo}", code=1)
