"""Runs before any operator is installed, and leaves no CRD behind."""

from concurrent.futures import ThreadPoolExecutor

import yaml
from cluster import KINDS, Namespace, example, run, unscheduled


def test_our_own_crds_are_enough():
    ns = Namespace("bare", is_new=True)
    manifests = yaml.safe_dump_all(unscheduled(example("connect") + example("ray")))
    assert "setup crds" in ns.sparkops("rollout", "-f", "-", stdin=manifests, code=1).stderr
    assert "0 resources" in ns.sparkops("diff").stdout
    try:
        with ThreadPoolExecutor() as pool:
            reports = list(pool.map(lambda _: ns.report("setup", "crds"), range(3)))
        created = [item["name"] for report in reports for item in report if item["outcome"] == "created"]
        assert sorted(created) == ["rayclusters.ray.io", "sparkconnects.sparkoperator.k8s.io"]
        assert {item["outcome"] for item in ns.report("setup", "crds")} == {"unchanged"}
        ns.assert_writes_nothing("setup", "crds", about="customresourcedefinitions")
        ns.kubectl("apply", "-f", "-", stdin=manifests)
        ns.sparkops("rollout", "--all", "--wait=false", "--operator=absent")
        assert len(ns.pods()) == 4
        ns.assert_writes_nothing("rollout", "-f", "-", "--wait=false", stdin=manifests)
        ns.kubectl("delete", KINDS, "--all")
    finally:
        ns.kubectl("delete", "namespace", ns.name, "--wait=false")
        run("kubectl", "delete", "crd", "-l", "app.kubernetes.io/managed-by=kubectl-sparkops")
