"""A Ray cluster under the real Kueue."""

from subprocess import Popen

import pytest
import yaml
from cluster import run, until
from releases import BASE, HEAD, TARGET, lab, manifests, ray_containers, start, work

DEMO = TARGET["ray"]
NEW_WORKERS = ("--group", "cpu", "--image", "lab.test/ray:b")


def queues(cpu, **preemption):
    def of(kind, spec):
        return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": "team"}, "spec": spec}

    quotas = [{"name": "cpu", "nominalQuota": cpu}, {"name": "memory", "nominalQuota": "20Gi"}]
    group = {"coveredResources": ["cpu", "memory"], "flavors": [{"name": "team", "resources": quotas}]}
    return [
        of(
            "ResourceFlavor", {"nodeLabels": {"kubernetes.io/os": "linux"}, "tolerations": [{"key": "a", "value": "b"}]}
        ),
        of("ClusterQueue", {"namespaceSelector": {}, "resourceGroups": [group], "preemption": preemption}),
        of("LocalQueue", {"clusterQueue": "team"}),
    ]


@pytest.fixture
def queued(space):
    ns = space("ray18")
    lab("kueue")
    run("kubectl", "label", "namespace", ns.name, "lab.test/kueue=on", "--overwrite")
    (cluster,) = manifests("ray", BASE["ray"])
    cluster["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] = "team"
    yield ns, cluster
    run("kubectl", "label", "namespace", ns.name, "lab.test/kueue-")


def test_an_edit_of_one_group_waits_for_all_the_work_that_kueue_would_end(queued, tmp_path):
    ns, cluster = queued
    ns.apply([*queues("100m", withinClusterQueue="Never"), cluster])
    until(lambda: "insufficient" in ns.report("status")[0]["reason"], 20)
    assert ns.report("status")[0]["state"] == "Queued"
    ns.apply(queues("2", withinClusterQueue="Never"))
    ns.sparkops("rollout", "status")
    assert "another field manager" in ns.sparkops("diff", "-f", "-", stdin=yaml.safe_dump(cluster)).stderr

    ray_containers(cluster["spec"])[1]["image"] = "lab.test/ray:b"
    said = ns.sparkops("diff", "-f", "-", stdin=yaml.safe_dump(cluster), code=1)
    assert "Kueue stops the whole cluster" in said.stderr and "demo-head" in said.stdout
    log, head = tmp_path / "rollout", ns.uids(HEAD)
    with log.open("w") as stderr, work(ns, "ray", BASE["ray"]):
        rollout = Popen(["kubectl-sparkops", "-n", ns.name, "rollout", *NEW_WORKERS], stderr=stderr)
        until(lambda: [name for name in ns.names("workloads") if name.startswith("job-demo-trial")])
        until(lambda: rollout.poll() is not None or "waiting for running work" in log.read_text(), 200)
        assert ns.uids(HEAD) == head
    assert rollout.wait(300) == 0, log.read_text()
    assert log.read_text().count(" ran a job") == 2, log.read_text()
    assert ns.images() == ["lab.test/ray:2.54.0", "lab.test/ray:b"]
    ns.assert_writes_nothing("rollout", "-f", "-", stdin=yaml.safe_dump(cluster))
    ns.sparkops("rollout", "undo", "--preflight=none")
    assert set(ns.images()) == {"lab.test/ray:2.54.0"}


def test_a_trial_preempts_nobody_and_a_wait_in_the_queue_is_no_failure_of_the_spec(queued):
    ns, cluster = queued
    ns.apply(queues("450m", withinClusterQueue="LowerPriority"))
    start(ns, [cluster])
    ns.sparkops("rollout", "status")
    ns.apply(queues("100m", withinClusterQueue="LowerPriority"))
    said = ns.sparkops("rollout", *NEW_WORKERS, "--timeout=40s", code=1).stderr
    assert "is not known never to preempt" in said and "the images work" in said
    assert "waiting for Kueue to admit it" in said and "insufficient" in said and "rolling back" not in said
    ns.apply(queues("450m", withinClusterQueue="LowerPriority"))
    until(lambda: ns.pods(HEAD))
    ns.sparkops("rollout")
    assert "lab.test/ray:b" in ns.images()
