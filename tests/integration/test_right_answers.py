"""Inputs that are modelled on public reports and charts, in tests/kinds. No pod runs."""

import copy
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from cluster import KUBEFLOW, ROOT, example, run, unscheduled, until
from routes import NOW

NO_TRIAL = ("--preflight=none", "--force", "--wait=false")


def case(name):
    return unscheduled(list(yaml.safe_load_all((ROOT / f"tests/kinds/{name}.yaml").read_text())))


def diff_of(ns, objects, *flags, code=0):
    return ns.report("diff", "-f", "-", *flags, stdin=yaml.safe_dump_all(objects), code=code)


def changes_in(item):
    return [change["field"] for step in item["steps"] if step["name"] == item["name"] for change in step["changes"]]


def set_status(ns, target, status):
    ns.kubectl("patch", target, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))


@pytest.mark.parametrize("name", ["deployment-quantity-spelling", "rayjob-false-and-empty-never-in-sync"])
def test_a_file_that_was_just_applied_is_in_sync(space, name):
    ns = space("ray18")
    objects = case(name)
    ns.apply(objects)
    until(ns.pods)
    assert diff_of(ns, objects)[0]["verdict"] == "same"
    assert ns.report("rollout", "-f", "-", *NO_TRIAL, stdin=yaml.safe_dump_all(objects))[0]["outcome"] == "Unchanged"
    edited = list(yaml.safe_load_all(yaml.safe_dump_all(objects).replace("example.com", "other.example.com")))
    assert [field.split(".")[-1] for field in changes_in(diff_of(ns, edited, code=1)[0])] == ["image"]


def test_what_another_manager_owns_is_no_difference_and_stays(ns):
    job, service = objects = case("queue-admission-undone-by-file")
    cluster = service["spec"]["rayClusterConfig"]
    cluster["workerGroupSpecs"] = [
        {"groupName": "cpu", "template": copy.deepcopy(cluster["headGroupSpec"]["template"])}
    ]
    cluster["headGroupSpec"]["template"]["spec"]["priorityClassName"] = "own"
    ns.apply(objects)
    pool = {"nodeSelector": {"pool": "spot"}}
    as_kueue = ("--field-manager=kueue", "-p")
    ns.kubectl("patch", f"{KUBEFLOW}/nightly", "--type=merge", *as_kueue, json.dumps({"spec": {"driver": pool}}))
    places = (f"/spec/rayClusterConfig/{group}/template/spec" for group in ("headGroupSpec", "workerGroupSpecs/0"))
    added = {**pool, "tolerations": [{"key": "spot", "operator": "Exists"}]}
    steps = [{"op": "add", "path": f"{at}/{key}", "value": value} for at in places for key, value in added.items()]
    ns.kubectl("patch", "rayservice/queued", "--type=json", *as_kueue, json.dumps(steps))
    for item in diff_of(ns, objects):
        assert any("another field manager" in note["text"] for note in item["notes"])

    del cluster["headGroupSpec"]["template"]["spec"]["priorityClassName"]
    assert [field.split(".")[-1] for field in changes_in(diff_of(ns, [service], code=1)[0])] == ["priorityClassName"]
    ns.sparkops("rollout", "-f", "-", *NO_TRIAL, stdin=yaml.safe_dump(service))
    assert json.dumps(ns.get("rayservice/queued")["spec"]).count("spot") == 4
    diff_of(ns, objects)
    job["spec"]["driver"]["nodeSelector"] = None
    assert changes_in(diff_of(ns, [job], code=1)[0]) == ["spec.driver.nodeSelector.pool"]


def test_what_a_chart_no_longer_sets_is_a_difference(ns):
    (server,) = case("deployment-quantity-spelling")
    ns.kubectl("create", "-f", "-", "--field-manager=helm", stdin=yaml.safe_dump(server))
    ns.kubectl("set", "env", "deployment/lake", "BY_HAND=1")
    del server["spec"]["template"]["spec"]["containers"][0]["env"]
    assert changes_in(diff_of(ns, [server], code=1)[0]) == [
        "spec.template.spec.containers[server].env[SPARK_NO_DAEMONIZE]"
    ]


def test_a_route_follows_the_operators_service_and_a_dead_one_is_a_fault(ns):
    ns.apply(case("rayservice-renamed-serve-service"))
    expose = ("expose", "serve", "rayservice/shop", "--host", f"{ns.name}.lab.test", *NOW)
    ns.sparkops(*expose)
    path = ns.get("ingress/shop-sparkops-serve")["spec"]["rules"][0]["http"]["paths"][0]
    assert path["backend"]["service"] == {"name": "shop-front", "port": {"number": 80}}

    def assert_is_broken(cause):
        for words in (expose, ["status"], ["doctor"]):
            done = ns.sparkops(*words, code=1)
            assert cause in done.stdout + done.stderr

    set_status(ns, "rayservice/shop", {"activeServiceStatus": {"rayClusterName": "shop-x"}})
    assert_is_broken("service/shop-front, which does not exist")
    ns.kubectl("create", "service", "clusterip", "shop-front", "--tcp=81:9000")
    assert_is_broken("which has no such port")
    ns.patch("service/shop-front", {"spec": {"ports": [{"port": 81, "targetPort": 8000}]}})
    assert "which has no such port" in ns.sparkops("status", code=1).stdout
    ns.sparkops(*expose)
    ns.sparkops("status")


def test_no_route_leads_to_a_service_that_kuberay_never_makes(ns):
    ns.apply(case("rayservice-incremental-serve-route"))
    assert (
        "gateway/steps-gateway" in ns.sparkops("expose", "serve", "--host", f"{ns.name}.lab.test", *NOW, code=1).stderr
    )
    assert ns.names("ingresses") == []


def test_a_long_or_dotted_name_gets_a_route(ns):
    job, service = case("queue-admission-undone-by-file")
    for number, name in enumerate(("a.dotted.name", "long" * 20)):
        job["metadata"] = service["metadata"] = {"name": name}
        ns.apply([copy.deepcopy(job), copy.deepcopy(service)])
        for endpoint, kind in (("ui", KUBEFLOW), ("serve", "rayservice"), ("dashboard", "rayservice")):
            host = f"{ns.name}-{endpoint}-{number}.lab.test"
            ns.sparkops("expose", endpoint, f"{kind}/{name}", "--host", host, "--allow-unauthenticated", *NOW)
    assert len(ns.names("ingresses")) == 6


def test_a_schedule_that_the_operator_cannot_read_is_not_stored(ns):
    (schedule,) = case("schedule-invalid-cron-stored")
    ns.apply([schedule])
    for edit, cause in (({"schedule": "0 0 * * * ?"}, "has 6 fields"), ({"timeZone": "PST"}, "is no time zone")):
        file = yaml.safe_dump({**schedule, "spec": {**schedule["spec"], **edit}})
        assert cause in ns.sparkops("diff", "-f", "-", stdin=file, code=None).stderr
        for flags in ([], ["--dry-run"]):
            assert cause in ns.sparkops("rollout", "-f", "-", *flags, stdin=file, code=1).stderr
    assert ns.get("scheduledsparkapplication/often")["metadata"]["generation"] == 1


def test_an_image_is_not_moved_without_its_executors(ns):
    ns.apply(case("deployment-executors-image-in-rendered-file"))
    for flags in ([], ["--dry-run"]):
        ns.assert_refuses(
            "deployment/lake", "would move the server alone", "lake", "--image", "example.com/spark:4.1.2", *flags
        )


def test_an_operator_that_turns_a_spec_down_is_present(space):
    ns = space("ray18")
    ns.apply(case("raycluster-refused-by-gate-called-no-operator"))
    until(lambda: ns.report("status")[0]["operator"] == "present", 20)
    assert "feature gate" in ns.report("status")[0]["why"]["hint"]
    assert "feature gate" in ns.sparkops("rollout", "--dry-run", code=1).stderr


def test_a_service_whose_cluster_is_held_is_not_kuberays_fault(ns):
    (service,) = case("rayservice-waiting-in-queue")
    ns.apply([service, {**service, "metadata": {"name": "unqueued"}}])
    has_kueue = "kueue" in run("kubectl", "api-versions").stdout
    assert [item["state"] for item in ns.report("status")] == ["Suspended", "Queued" if has_kueue else "Suspended"]


def test_a_job_with_no_name_stops_nothing_else(ns):
    file = yaml.safe_dump_all(case("rayjob-generate-name"))
    said = json.loads(ns.sparkops("diff", "-f", "-", "-o", "json", stdin=file, code=1).stdout)
    assert [item["name"] for item in said["items"]] == ["shared"]
    assert "generateName" in said["leftOut"][0]["cause"]


def test_an_edit_of_one_line_of_a_serve_config_is_shown_as_that(ns):
    objects = case("rayservice-serve-config-edit-unreadable")
    ns.apply(objects)
    file = yaml.safe_dump_all(objects)
    objects[0]["spec"]["serveConfigV2"] = objects[0]["spec"]["serveConfigV2"].replace("8192", "16384")
    (change,) = diff_of(ns, objects, code=1)[0]["steps"][0]["changes"]
    assert (change["before"], change["after"]) == ("8192", "16384")
    assert "in sync" in ns.sparkops("diff", "-f", "-", "-o", "markdown", stdin=file).stdout


def test_each_namespace_has_its_own_settings(space):
    dev, prod = space(), space()
    files = []
    for ns in (dev, prod):
        ns.apply(unscheduled(example("connect")))
        files += [
            {**item, "metadata": {**item["metadata"], "namespace": ns.name}} for item in unscheduled(example("connect"))
        ]
    for own in (dev, prod):
        own.sparkops("setup", "defaults", "--set", "reconciler.timeout=1s")
        other = prod if own is dev else dev
        other.sparkops("setup", "defaults", "--set", "reconciler.timeout=4s")
        words = ("kubectl", "sparkops", "rollout", "-f", "-", "--preflight=none", "--operator=absent", "-o", "json")
        items = json.loads(run(*words, stdin=yaml.safe_dump_all(files), code=1).stdout)["items"]
        said = {item["namespace"]: item["message"] for item in items}
        assert "1s" in said[own.name]
        assert "4s" in said[other.name]


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_resource_that_is_deleted_during_a_run_is_left_alone(ns, tmp_path, comes_back):
    objects = unscheduled(example("deployment"))
    ns.apply(objects)
    (tmp_path / "new.yaml").write_text(yaml.safe_dump_all(objects).replace("lab.test/spark:a", "lab.test/spark:b"))
    # Another run's Lease holds this one up between its first look and its write.
    renewed = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
    spec = {"holderIdentity": "other", "leaseDurationSeconds": 600, "renewTime": renewed}
    name = "sparkops-deployment-lake"
    ns.apply([{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": name}, "spec": spec}])
    with ns.start("rollout", "-f", tmp_path / "new.yaml", *NO_TRIAL) as rolling:
        while "waiting for" not in rolling.stderr.readline():
            assert rolling.poll() is None
        ns.kubectl("delete", "deployment/lake")
        if comes_back:
            ns.apply(objects)
        ns.kubectl("delete", "lease", name)
        assert "is not found" in rolling.stderr.read()
    assert rolling.returncode == 1
    assert [item["metadata"]["generation"] for item in ns.get("deployments")["items"]] == [1] * comes_back


def test_a_dry_run_checks_the_new_service_account(ns):
    *rest, connect = unscheduled(example("connect"))
    ns.apply([*rest, connect])
    ns.sparkops("rollout", *NO_TRIAL)
    set_status(ns, "pod/demo-server", {"phase": "Running"})
    ns.kubectl("create", "serviceaccount", "weak")
    connect["spec"]["server"]["template"]["spec"]["serviceAccountName"] = "weak"
    for flags in (["--dry-run"], []):
        said = ns.sparkops("rollout", "-f", "-", *flags, stdin=yaml.safe_dump(connect), code=1).stderr
        assert "could start no executors" in said


def test_first_writes_of_the_defaults_all_take_hold(cluster_defaults):
    pairs = [f"{endpoint}.className=own" for endpoint in ("ui", "connect", "client", "serve")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(cluster_defaults, pairs))
    stored = json.loads(run("kubectl", "get", "-n", "kube-public", "cm/kubectl-sparkops", "-o", "json").stdout)["data"]
    assert {f"{key}={value}" for key, value in stored.items()} >= set(pairs)
    run(
        "kubectl",
        "sparkops",
        "setup",
        "defaults",
        "--set",
        "general.labelSelector=a in (",
        code=2,
        says="general.labelSelector",
    )


def test_a_closed_stdout_is_an_error(ns):
    done = subprocess.run(
        f"kubectl-sparkops diff -n {ns.name} >&-", shell=True, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "cannot write the output" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "words", ["scale raycluster/demo --replicas 0", "rollout pause demo", "-n a scale demo --replicas=0"]
)
def test_a_command_of_kubectls_is_unknown(words):
    assert "unknown command" in run("kubectl", "sparkops", *words.split(), code=2).stderr
