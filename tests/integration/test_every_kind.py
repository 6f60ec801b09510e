"""Every command takes every kind, and what the real controllers make of an edit. No pod runs."""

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


ALL = [
    "Deployment/lake",
    "RayJob/train",
    "RayService/shop",
    "ScheduledSparkApplication/nightly",
    "SparkApplication/report",
    "SparkConnect/demo",
]


def test_no_kind_is_skipped(ns, cluster_defaults):
    cluster_defaults(f"allow.podsIn={ns.name}")
    ns.apply(everything())
    ns.kubectl(
        "label", f"sparkconnect,deployment,rayjob,rayservice,scheduledsparkapplication,{KUBEFLOW}", "--all", "a=b"
    )
    ns.kubectl("create", "configmap", "kubectl-sparkops", "--from-literal=general.kinds=rayservise")
    file = yaml.safe_dump_all(everything())
    for selection in (["-f", "-"], ["--all"], ["-A", "--namespaces", ns.name], ["-l", "a=b"]):
        for command in (["diff"], ["status"], ["rollout", "--dry-run"], ["rollout", "history"], ["expose"]):
            done = ns.sparkops(*command, *selection, "-o", "json", stdin=file, code=None)
            assert kinds_in(json.loads(done.stdout)["items"]) == ALL
            assert "general.kinds" not in done.stderr
    rendered = json.loads(ns.sparkops("render", "-f", "-", "-o", "json", stdin=file).stdout)["items"]
    pods = " ".join(str(item["metadata"].get("name") or item["metadata"]["generateName"]) for item in rendered)
    assert all(name.split("/")[1] in pods for name in ALL)
    for word, only in (("sparkconnect", "SparkConnect/demo"), ("deployment/web", "Deployment/web"), ("shop", ALL[2])):
        assert kinds_in(ns.report("diff", word, "-f", "-", stdin=file, code=None)) == [only]


def test_a_deployment_is_written_only_if_it_is_named_or_marked(ns):
    ns.apply(unscheduled(example("deployment")))

    def generation():
        return ns.get("deployment/lake")["metadata"]["generation"]

    until(lambda: ns.get("deployment/lake")["status"].get("updatedReplicas"))
    before = generation()
    for selection in (["--all"], ["-A", "--namespaces", ns.name, "--fleet-lock=false"]):
        for words in (["restart"], ["--image", "lab.test/spark:b"]):
            assert ns.report("rollout", *words, *selection, *NO_TRIAL)[0]["outcome"] == "Skipped"
    assert "kubectl label deployment/lake" in ns.sparkops("rollout", "restart", *NO_TRIAL, code=1).stderr
    ns.sparkops(
        "expose",
        "ui",
        "--host",
        f"{ns.name}.lab.test",
        "--allow-unauthenticated",
        *NOW,
        code=1,
        says="only if you name it or label it",
    )
    assert ns.report("rollout", "--all")[0]["outcome"] == "Unchanged", "its pod never starts, and is not waited for"
    assert generation() == before
    assert not [key for key in ns.get("deployment/lake")["metadata"]["annotations"] if "sparkops" in key]

    ns.sparkops("rollout", "restart", "lake", *NO_TRIAL)
    ns.kubectl("label", "deployment/lake", "kubectl-sparkops/managed=true")
    before = ns.get("deployment/lake")["spec"]
    ns.sparkops("rollout", "restart", "--all", *NO_TRIAL)
    assert ns.get("deployment/lake")["spec"] != before


def test_a_kind_that_may_not_be_listed_is_said(ns):
    ns.apply(everything())
    assert kinds_in(ns.report("status", ns.user_for("read"))) == ALL
    only_kubeflow = ns.user_for("rollout", KUBEFLOW)
    for command in ("diff", "status", "activity"):
        done = ns.sparkops(command, only_kubeflow, "-o", "json")
        said = json.loads(done.stdout)
        assert kinds_in(said["items"]) == ["SparkApplication/report"]
        assert {"Deployment", "RayService", "SparkConnect"} <= {one["kind"] for one in said["leftOut"]}
        assert "cannot list" in done.stderr
    for flags in ([], ["-o", "markdown"]):
        said = ns.sparkops("diff", only_kubeflow, *flags).stdout
        assert "rayservices.ray.io" in said
        assert "nothing to do" not in said
    ns.sparkops("diff", only_kubeflow, "--strict", code=1, says="cannot list")
    ns.sparkops("diff", "rayservice", only_kubeflow, code=2, says="cannot list rayservices.ray.io")
    flags = ("--host", f"{ns.name}.lab.test", "--controller=traefik", "--allow-unauthenticated", *NOW)
    ns.sparkops("expose", "ui", f"{KUBEFLOW}/report", *flags, only_kubeflow)


def test_a_resource_that_fails_is_an_item_and_an_exit_code(ns):
    ns.apply(everything())
    ns.patch("rayservice/shop", {"metadata": {"annotations": {"kubectl-sparkops/expose": "damaged"}}})
    for command in (
        ["diff"],
        ["status"],
        ["activity"],
        ["expose"],
        ["rollout", "--dry-run"],
        ["rollout", "status", "--watch=false"],
    ):
        for selection in ("--all", "rayservice/shop"):
            items = ns.report(*command, selection, code=2 if command == ["diff"] else 1)
            assert "error" in next(item for item in items if item["name"] == "shop")
    file = yaml.safe_dump_all(everything()).replace("lab.test/spark:a", "lab.test/spark:b")
    outcomes = {item["name"]: item["outcome"] for item in ns.report("rollout", "-f", "-", stdin=file, code=1)}
    assert outcomes.pop("shop") == "Failed"
    assert list(outcomes.values()) == ["NotStarted"] * 5


def test_an_ambiguous_name_lists_the_candidates(ns):
    ns.apply(example("kubeflow"))
    assert ns.report("status", "sparkapplication/report")[0]["apiVersion"] == "sparkoperator.k8s.io/v1beta2"
    apaches = example("apache")[-1]
    apaches["metadata"]["name"] = "report"
    ns.apply([apaches])
    candidates = ("sparkapplication.spark.apache.org/report", f"{KUBEFLOW}/report")
    for words in (["sparkapp/report"], ["sparkapplication", "report"], ["report"]):
        said = ns.sparkops("rollout", *words, code=2).stderr
        assert all(candidate in said for candidate in candidates)
    assert len(ns.report("diff", "sparkapplications", "--all", code=1)) == 2

    for index, target in enumerate(candidates):
        ns.sparkops("expose", "ui", target, "--host", f"{ns.name}-{index}.lab.test", "--allow-unauthenticated", *NOW)
    assert len(ns.names("ingresses")) == 2


def test_a_job_is_rerun_only_by_name(ns):
    objects = example("kubeflow")
    ns.apply(objects)
    file = yaml.safe_dump_all(objects).replace("lab.test/spark:a", "lab.test/spark:b")
    assert "submits the job again" in ns.sparkops("diff", "sparkapplication", "-f", "-", stdin=file, code=1).stderr
    ns.sparkops(
        "rollout", KUBEFLOW, "-f", "-", *NO_TRIAL, stdin=file, code=1, says="ends the job's run, and submits it again"
    )
    ns.sparkops("rollout", KUBEFLOW, "-f", "-", "--rerun", stdin=file, code=2, says="--rerun needs the job's name")
    ns.sparkops("rollout", "restart", KUBEFLOW, *NO_TRIAL, code=1, says="run again only if you name it")
    outcomes = {item["outcome"] for item in ns.report("rollout", "restart", "--all", *NO_TRIAL)}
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
    for command in ("diff", "activity"):
        assert kinds_in(ns.report(command, code=None)) == ["RayService/shop"], "it speaks for its cluster"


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
    ns.sparkops("diff", "-f", "-", stdin=file)

    edited = file.replace("50m", "60m")
    for item in ns.report("diff", "-f", "-", stdin=edited, code=1):
        assert [change["after"] for change in item["steps"][0]["changes"]] == ["60m"]

    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "lake", "uid": ns.get("cm/lake")["metadata"]["uid"]}
    ns.patch("statefulset/lake", {"metadata": {"ownerReferences": [owner]}})
    assert "owns it" in ns.sparkops("rollout", "restart", "sts/lake", code=1).stderr
    assert "owns it" in ns.sparkops("expose", "ui", "sts/lake", "--host", f"{ns.name}.lab.test", code=1).stderr


def test_the_chart_grants_every_kind():
    roles = run("helm", "template", ROOT / "deploy/chart", "--set", "kinds={deployment}").stdout
    assert all(plural in roles for plural in ("deployments", "rayjobs", "scheduledsparkapplications"))
    (exposer,) = (role for role in yaml.safe_load_all(roles) if role and role["metadata"]["name"].endswith("-exposer"))
    assert [rule["verbs"] for rule in exposer["rules"] if rule["apiGroups"] == ["apps"]] == [["get", "list", "watch"]]
