"""Kubeflow's jobs, submitted by the real operator."""

import pytest
import yaml
from cluster import KUBEFLOW, example, http_status, until

JOB = "sparkapplication/report"


def test_an_address_lasts_across_runs_and_a_job_is_rerun_only_with_consent(space):
    ns = space("spark26")
    ns.apply(example("kubeflow")[:3])
    ns.sparkops("expose", "ui", JOB, "--host", "report.lab.test", "--gateway", "default/lab", "--allow-unauthenticated")
    until(lambda: http_status("http://report.lab.test/jobs/") == 200, 120)
    assert ns.report("activity", JOB, code=None)[0]["state"] == "Busy"
    assert "runs in image a" in ns.sparkops("logs", JOB, "-f").stdout

    ns.assert_refuses(f"{KUBEFLOW}/report", "submits it again", JOB, "--image", "lab.test/spark:b")
    ns.assert_refuses(f"{KUBEFLOW}/report", "cannot start (StartError)", JOB, "--image", "lab.test/pause:a", "--rerun")
    ns.sparkops("rollout", JOB, "--image", "lab.test/spark:b", "--rerun")
    until(lambda: http_status("http://report.lab.test/jobs/") == 200, 120)
    assert ns.report("rollout", "status", JOB)[0]["state"] == "Succeeded"
    assert "runs in image b" in ns.sparkops("logs", JOB).stdout


@pytest.mark.slow
def test_a_schedules_default_address_leads_to_each_run(space, request):
    ns = space("spark26")
    request.addfinalizer(lambda: ns.kubectl("delete", "configmap/kubectl-sparkops"))
    ns.sparkops("setup", "defaults", "--set", "ui.enabled=true", "--set", "ui.urlFormat=jobs.lab.test/{{$appName}}")
    account, binding, _, schedule = example("kubeflow")
    ns.apply([account, binding])
    schedule["metadata"]["annotations"] = {"kubectl-sparkops/ui.auth": "none"}
    schedule["spec"]["schedule"] = "nonsense"
    failed = ns.sparkops("rollout", "scheduledsparkapp", "-f", "-", stdin=yaml.safe_dump(schedule), code=1)
    assert "spec.schedule: has 1 field" in failed.stderr
    schedule["spec"]["schedule"] = "@every 15s"
    ns.sparkops("rollout", "scheduledsparkapp", "-f", "-", stdin=yaml.safe_dump(schedule))

    def run_that_answers():
        drivers = [pod for pod in ns.pods("spark-role=driver") if pod["status"]["phase"] == "Running"]
        return drivers and http_status("http://jobs.lab.test/nightly/jobs/") == 200 and drivers[0]["metadata"]["name"]

    first = until(run_that_answers, 150)
    ns.sparkops("diff")
    assert ns.names("ingresses") == ["nightly-sparkops-ui"]
    assert {item.get("parent", item)["name"] for item in ns.report("status")} == {"nightly"}
    until(lambda: run_that_answers() not in (first, [], False), 150)
