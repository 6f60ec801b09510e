"""Fixtures for the tests that run the binary in the lab. hack/test.sh and hack/test-lab.sh start the lab for them."""

import os
from contextlib import ExitStack

import pytest
import yaml
from cluster import ROOT, namespace, run


def pytest_sessionstart():
    if not os.environ.get("KUBECONFIG", "").endswith("/run/kubeconfig"):
        pytest.exit("these tests write to a cluster; run them in the lab, with hack/test.sh", 2)
    run("kubectl", "sparkops", "setup", "crds", "sparkapplication")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two Ray clusters that start at once can starve each other until a head exits, so Ray keeps to one lane. It is the
    longest, so it starts first. The other tests of one file stay together, because they may share a server."""
    items.sort(key=lambda item: "ray" not in item.nodeid)
    for item in items:
        item.add_marker(pytest.mark.xdist_group("ray" if "ray" in item.nodeid else item.path.stem))
        if "cluster_defaults" in item.fixturenames:
            item.add_marker(pytest.mark.alone)


@pytest.fixture
def space():
    """Gives a namespace: one that an operator serves, or a new one with none."""
    with ExitStack() as stack:
        yield lambda operator=None: stack.enter_context(namespace(operator))


@pytest.fixture
def ns(space):
    return space()


@pytest.fixture
def cluster_defaults():
    """Sets the cluster's defaults, each as KEY=VALUE, for as long as the test runs."""
    yield lambda *pairs: run("kubectl", "sparkops", "setup", "defaults", *(f"--set={pair}" for pair in pairs))
    left = ("configmap/kubectl-sparkops", "role/kubectl-sparkops-defaults", "rolebinding/kubectl-sparkops-defaults")
    run("kubectl", "delete", "-n", "kube-public", *left, "--ignore-not-found")


@pytest.fixture
def cron_job(ns, cluster_defaults):
    """Runs what the chart's CronJob does, with its role, on some namespaces."""
    rules = yaml.safe_load((ROOT / "deploy/chart/rules.yaml").read_text())["exposer"]
    ns.apply(
        [
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRole",
                "metadata": {"name": ns.name},
                "rules": rules,
            }
        ]
    )
    ns.kubectl("create", "clusterrolebinding", ns.name, f"--clusterrole={ns.name}", f"--user={ns.name}")

    def expose(*spaces, code=0):
        names = ",".join(one.name for one in spaces)
        return ns.sparkops("expose", "-A", "--wait=false", f"--namespaces={names}", f"--as={ns.name}", code=code).stderr

    yield expose
    ns.kubectl("delete", "clusterrole,clusterrolebinding", ns.name)
