"""Who may be suspended and woken, and what holds a rollout back. No container runs here."""

import subprocess
import tarfile

import pytest
import yaml
from cluster import example, run, unscheduled, until
from routes import NOW, manifest

LAKE = "deployment/lake"


def outcomes(ns, *words, **options):
    return {item["name"]: (item["outcome"], item["message"]) for item in ns.report(*words, **options)}


def lake(ns, **metadata):
    *rest, server = unscheduled(example("deployment"))
    server["metadata"] |= {"labels": {"kubectl-sparkops/managed": "true"}} | metadata
    server["spec"]["replicas"] = 2
    ns.apply([*rest, server])
    return server


def replicas(ns):
    return ns.get(LAKE)["spec"]["replicas"]


def test_a_fleets_resume_wakes_only_what_a_fleets_suspend_has_stopped(ns):
    fleet = ("-A", f"--namespaces={ns.name}")
    lake(ns)
    ns.assert_writes_nothing("resume", *fleet)
    ns.sparkops("suspend", *fleet)
    assert replicas(ns) == 0
    ns.sparkops("resume", *fleet, "--wait=false")
    assert replicas(ns) == 2 and "kubectl-sparkops/suspended" not in ns.get(LAKE)["metadata"]["annotations"]

    ns.sparkops("suspend", LAKE)
    assert "admin suspended it, and not by a run with -A" in outcomes(ns, "resume", *fleet)["lake"][1]
    for count in (1, 0):
        ns.kubectl("scale", LAKE, f"--replicas={count}")
    assert ns.report("status")[0]["reason"] == "the spec suspends it"
    assert outcomes(ns, "resume", "--all")["lake"][0] == "Skipped" and replicas(ns) == 0
    ns.sparkops("resume", LAKE, "--wait=false")
    assert replicas(ns) == 1


def test_what_others_decide_or_could_not_come_back_is_left(ns):
    def skipped(*selection):
        ((outcome, why),) = outcomes(ns, "suspend", *selection).values()
        assert outcome == "Skipped"
        return why

    lake(ns, annotations={"kubectl-sparkops/keep-running": "yes"})
    assert "keep-running" in skipped("--all")
    ns.kubectl("annotate", LAKE, "kubectl-sparkops/keep-running-")
    target = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "lake"}, "maxReplicas": 2}
    ns.apply([manifest("autoscaling/v2", "HorizontalPodAutoscaler", "load", target)])
    ns.sparkops("suspend", LAKE, code=1, says="horizontalpodautoscaler/load decides its replicas")
    ns.kubectl("delete", "hpa/load", "configmap/lake")
    assert "configmap/lake, which does not exist" in skipped("--all") and replicas(ns) == 2

    ns.apply(unscheduled(example("ray")))
    ns.sparkops("rollout", "raycluster/demo", *NOW)
    assert "could not be resumed: no operator" in skipped("raycluster", "-A", f"--namespaces={ns.name}")
    ns.kubectl("label", "raycluster/demo", "kueue.x-k8s.io/queue-name=team")
    for command in ("suspend", "resume"):
        ns.patch("raycluster/demo", {"spec": {"suspend": command == "resume"}})
        ns.sparkops(command, "raycluster/demo", code=1, says="Kueue decides")


def test_a_suspension_that_gitops_undoes_is_not_tried_again(ns):
    server = lake(ns)

    def sync():
        flags = ("--server-side", "--force-conflicts", "--field-manager=argocd-controller")
        ns.kubectl("apply", *flags, "-f", "-", stdin=yaml.safe_dump(server))

    sync()
    ns.sparkops("suspend", "--all", says="managedFieldsManagers: [sparkops-suspend]")
    sync()
    assert "was undone, probably by Argo CD" in outcomes(ns, "suspend", "--all")["lake"][1] and replicas(ns) == 2
    assert "ignoreDifferences" in ns.findings(about="was undone", code=None)[0]["fix"]
    ns.sparkops("resume", LAKE, "--wait=false")
    assert outcomes(ns, "suspend", "--all")["lake"][0] == "Suspended"


def test_a_connect_server_with_no_template_waits_at_its_gate_until_that_is_gone(space):
    ns = space("spark26")
    *rights, server = example("connect")
    del server["spec"]["server"]["template"]
    ns.apply([*rights, server])
    until(ns.pods)
    spec = ns.get("sparkconnect/demo")["spec"]

    def gates():
        return [pod["spec"].get("schedulingGates") for pod in ns.pods()]

    ns.sparkops("suspend")
    assert gates() == [[{"name": "kubectl-sparkops/suspended"}]]
    ns.sparkops("diff", "--strict")
    ns.sparkops("resume", "--wait=false")
    until(lambda: gates() == [None])
    assert ns.get("sparkconnect/demo")["spec"] == spec

    ns.sparkops("suspend")
    ns.patch("sparkconnect/demo", [{"op": "remove", "path": "/spec/server/template"}])
    assert "never starts" in ns.sparkops("diff", code=1).stdout
    ns.sparkops("rollout", "--wait=false")
    until(lambda: gates() == [None])


def test_a_window_defers_a_rollout_and_one_that_cannot_be_read_stops_it(ns):
    def roll(*flags, **options):
        return ns.sparkops("rollout", "restart", "raycluster/demo", *NOW, *flags, **options)

    ns.apply(unscheduled(example("ray")))
    day, opening = run("date", "-ud", "3 days", "+%a %FT02:00:00Z").stdout.split()
    ns.sparkops("setup", "defaults", f"--set=reconciler.window={day} 02:00-06:00 UTC")
    ns.sparkops("rollout", *NOW)
    pods = ns.uids()
    assert len(pods) == 3, "a first start disrupts nothing"
    (deferred,) = ns.report("rollout", "--image=lab.test/ray:b", *NOW)
    assert (deferred["outcome"], deferred["nextWindow"]) == ("Deferred", opening)
    ns.assert_writes_nothing("rollout", "restart", *NOW)

    ns.patch("configmap/kubectl-sparkops", {"data": {"reconciler.window": "Sat 02:00-06:00 Berlin"}})
    roll(code=1, says='"Berlin" is no name in the time zone database')
    ns.kubectl("annotate", "raycluster/demo", "kubectl-sparkops/window=weekends")
    roll(code=1, says="its annotation kubectl-sparkops/window must read like")
    assert ns.findings(about="kubectl-sparkops/window", code=1) and ns.uids() == pods
    roll("--window=00:00-24:00 UTC")
    assert not ns.uids() & pods
    roll("--ignore-window")
    ns.sparkops("suspend")
    assert ns.pods() == []


@pytest.mark.parametrize("flag", ["--idle-for=2", "--idle-for=0s", "--idle-for=two hours", "--idle-for="])
def test_a_duration_that_cannot_be_read_stops_nothing(flag):
    run("kubectl-sparkops", "suspend", "-A", flag, "--kubeconfig=/dev/null", code=2, says="--idle-for")


def test_a_report_is_private_and_masked_and_says_what_it_lacks(ns, tmp_path):
    (cluster,) = unscheduled(example("ray"))
    cluster["metadata"]["name"] = name = "a-name-that-is-long-enough-for-a-long-path"
    head = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["env"] = [{"name": "DB_PASSWORD", "value": "hunter2-hunter2"}, {"name": "OWNER", "value": "unseen"}]
    ns.apply([cluster])
    ns.sparkops("rollout", *NOW)
    ns.patch(f"raycluster/{name}", [{"op": "remove", "path": "/spec/headGroupSpec/template/spec/containers/0/env/1"}])
    about = {"kind": "RayCluster", "namespace": ns.name, "uid": ns.get(f"raycluster/{name}")["metadata"]["uid"]}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "leak"}, "involvedObject": about}
    ns.apply([event | {"reason": "Refused", "message": "cannot log in with hunter2-hunter2"}])

    file = ns.sparkops("report", ns.user_for("read"), cwd=tmp_path).stdout.strip()
    assert (tmp_path / file).stat().st_mode & 0o777 == 0o600
    subprocess.run(["tar", "xf", file], cwd=tmp_path, check=True)
    with tarfile.open(tmp_path / file) as tar:
        parts = {member.name.split("/", 1)[1]: (tmp_path / member.name).read_text() for member in tar}
    assert sorted(parts) == ["activity.txt", "diff.md", "events.txt", "index.txt", "spec.yaml", "status.txt"]
    assert "history.txt: cannot get secrets" in parts["index.txt"] and "can still hold secrets" in parts["index.txt"]
    assert "cannot log in with ***" in parts["events.txt"] and "OWNER" in parts["diff.md"]
    assert [part for part, text in parts.items() if "hunter2" in text or "unseen" in text] == []
    ns.sparkops("report", "--to", file, cwd=tmp_path, code=1, says="nothing is overwritten")
