"""RayService and RayJob, under the real KubeRay."""

import manual
import pytest
import yaml
from cluster import LAB, example, run, slow, until

SHOP = "rayservice/shop"
DELETION_DELAY = 5


def answer(url):
    return run("curl", "-s", url).stdout


def start_shop(ns):
    """Gives the RayService's file."""
    config, service = example("rayservice")
    ns.apply([config])
    service["spec"]["rayClusterDeletionDelaySeconds"] = DELETION_DELAY
    file = yaml.safe_dump(service)
    ns.sparkops("rollout", "rayservice", "-f", "-", stdin=file)
    ns.sparkops("expose", "serve", SHOP, "--host", "shop.lab.test")
    return file


@pytest.mark.slow
def test_a_config_that_fails_is_put_back(space):
    # KubeRay's first status after a new config still says RUNNING.
    broken = start_shop(ns := space("ray18")).replace("shop:app", "shop:missing")
    failed = ns.sparkops("rollout", "rayservice", "-f", "-", stdin=broken, code=1).stderr
    assert "DEPLOY_FAILED" in failed
    assert "revision 1 is back" in failed

    stuck = ns.sparkops("rollout", "undo", SHOP, "--to-revision=2", "--rollback-on-failure=false", code=1).stderr
    assert "has no attribute 'missing'" in stuck
    ns.sparkops("rollout", "undo", SHOP)
    cluster = ns.report("status", SHOP)[0]["details"]["activeCluster"]
    ns.sparkops("rollout", "restart", SHOP, "--preflight=none")
    assert ns.report("status", SHOP)[0]["details"]["activeCluster"] != cluster
    until(lambda: answer("http://shop.lab.test") == "a", 10)


@pytest.mark.parametrize("mode", ["K8sJobMode", slow("SidecarMode"), slow("HTTPMode")])
def test_a_jobs_output_and_result(space, mode):
    ns = space("ray18")
    (job,) = example("rayjob")
    job["spec"]["submissionMode"] = mode
    if mode != "K8sJobMode":
        del job["spec"]["submitterPodTemplate"]
    if mode == "SidecarMode":
        job["spec"]["entrypoint"] = job["spec"]["entrypoint"].replace("print(", "import time; time.sleep(20); print(")
    ns.apply([job])
    ns.sparkops(
        "expose", "dashboard", "rayjob/train", "--host=train.lab.test", "--allow-unauthenticated", "--wait=false"
    )
    until(lambda: "ray_version" in answer("http://train.lab.test/api/version"), 150)
    assert "the answer is 42" in ns.sparkops("logs", "rayjob/train", "-f").stdout
    manual.run_commands_for(ns, "rayjob/train")
    assert ns.report("rollout", "status", "rayjob/train")[0]["state"] == "Succeeded"
    assert "the answer is 42" in ns.sparkops("logs", "rayjob/train").stdout
    # A head whose submitter has exited is not Ready, and Traefik then drops it.
    way = ("forward", "rayjob/train", "--", "curl", "-s", "localhost:8265/api/version")
    after = ns.sparkops(*way).stdout if mode == "SidecarMode" else answer("http://train.lab.test/api/version")
    assert "ray_version" in after
    ns.sparkops("diff")


@pytest.mark.slow
def test_a_job_that_its_user_submits_and_one_that_borrows_its_cluster(space):
    ns = space("ray18")
    (job,) = example("rayjob")
    job["spec"] = {"submissionMode": "InteractiveMode", "rayClusterSpec": job["spec"]["rayClusterSpec"]}
    ns.sparkops("rollout", "rayjob", "-f", "-", stdin=yaml.safe_dump(job))
    submit = (LAB / "ray/bin/ray", "job", "submit", "--no-wait", "--submission-id", "mine", "--", "echo", "by hand")
    ns.sparkops("forward", "rayjob/train", "--", *submit)
    ns.patch("rayjob/train", {"spec": {"jobId": "mine"}})
    assert "by hand" in ns.sparkops("logs", "rayjob/train", "-f").stdout

    selector = {"ray.io/cluster": ns.report("status", "rayjob/train")[0]["details"]["rayClusterName"]}
    spec = {"submissionMode": "HTTPMode", "entrypoint": "echo oops; exit 3", "clusterSelector": selector}
    ns.apply([{**job, "metadata": {"name": "borrower"}, "spec": spec}])
    assert "exit code 3" in ns.sparkops("rollout", "status", "rayjob/borrower", code=1).stderr
    assert "oops" in ns.sparkops("logs", "rayjob/borrower").stdout
