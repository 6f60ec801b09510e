import pytest
import yaml
from cluster import ROOT, example, run, unscheduled
from routes import NOW


@pytest.fixture
def helm(ns, cluster_defaults):
    yield lambda *flags: run("helm", "upgrade", "--install", "chart", ROOT / "deploy/chart", "-n", ns.name, *flags)
    run("helm", "uninstall", "chart", "-n", ns.name, "--ignore-not-found")


def test_the_charts_roles_are_enough(ns, helm):
    ns.apply(unscheduled(example("connect")))
    helm("--set", "defaults.reconciler.parallel=3")
    for role in ("reader", "exposer", "operator"):
        ns.kubectl("create", "rolebinding", role, f"--clusterrole=chart-{role}", f"--user={role}")
    defaults = ns.report("setup", "defaults", "--as", "reader")
    assert {"key": "reconciler.parallel", "value": "3", "source": "kube-public"} in defaults
    assert "create pod/demo-server" in ns.sparkops("diff", "--as", "reader", code=1).stdout
    assert "create pods" in ns.sparkops("rollout", *NOW, "--as", "reader", code=1).stderr
    ns.sparkops("rollout", *NOW, "--as", "operator")
    ns.sparkops("diff", "--as", "reader")

    # The pod's label is now stale, and the exposer may not mend that.
    ns.patch("sparkconnect/demo", {"spec": {"sparkVersion": "4.1.9"}})
    exposed = ns.sparkops(
        "expose", "ui", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated", *NOW, "--as", "exposer"
    )
    assert "since you may not patch" in exposed.stderr
    assert ns.names("ingresses") == ["demo-sparkops-ui"]


def test_each_default_has_one_owner(ns, helm):
    def set_default(setting, code=0):
        return run("kubectl", "sparkops", "setup", "defaults", "--set", setting, code=code).stderr

    def stored():
        return {item["key"]: item["value"] for item in ns.report("setup", "defaults") if item["source"] != "built-in"}

    set_default("ui.className=mine")
    helm()
    helm("--set", "defaults.reconciler.parallel=3", "--take-ownership")
    assert "Change defaults.reconciler.parallel" in set_default("reconciler.parallel=5", code=1)
    assert "Warning" not in set_default("ui.className=other")
    helm("--set", "defaults.reconciler.parallel=4")
    assert stored() == {"ui.className": "other", "reconciler.parallel": "4"}
    helm("--reset-values")
    run("helm", "uninstall", "chart", "-n", ns.name)
    assert stored() == {"ui.className": "other"}


def test_the_cron_job_has_a_deadline_pull_secrets_and_no_fixed_user(ns):
    values = ("enabled=true", "image=lab.test/sparkops:a", "imagePullSecrets[0].name=registry")
    rendered = run("helm", "template", ROOT / "deploy/chart", *(f"--set=cronJob.{value}" for value in values)).stdout
    (cron_job,) = (item for item in yaml.safe_load_all(rendered) if item and item["kind"] == "CronJob")
    admitted = ns.kubectl("create", "--dry-run=server", "-f", "-", "-o", "yaml", stdin=yaml.safe_dump(cron_job)).stdout
    job = yaml.safe_load(admitted)["spec"]["jobTemplate"]["spec"]
    assert job["activeDeadlineSeconds"] == 600
    assert job["template"]["spec"]["imagePullSecrets"] == [{"name": "registry"}]
    assert "runAsUser" not in admitted


def test_the_other_cron_jobs_run_with_their_own_accounts(ns, helm):
    ns.apply(unscheduled(example("connect")))
    values = [f"--set={job}.enabled=true" for job in ("suspend", "resume", "recycle")]
    helm(*values, "--set=cronJob.image=lab.test/sparkops:a", f"--set=defaults.general.namespaces={ns.name}")
    jobs = [item["spec"]["jobTemplate"]["spec"]["template"]["spec"] for item in ns.get("cronjobs")["items"]]
    assert [job["containers"][0]["args"][-1] for job in jobs] == ["--older-than=7d", "-A", "--idle-for=2h"]
    for job in jobs[1:]:
        ns.sparkops(*job["containers"][0]["args"], f"--as=system:serviceaccount:{ns.name}:{job['serviceAccountName']}")
