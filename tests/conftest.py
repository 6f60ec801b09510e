"""Fixtures for the tests that run the binary in the lab. hack/test.sh starts the lab and the operators."""

import fcntl
import os
import uuid
from contextlib import ExitStack

import pytest
from cluster import LAB, SHARED, Namespace, run


def pytest_sessionstart():
    if not os.environ.get("KUBECONFIG", "").endswith("/run/kubeconfig"):
        pytest.exit("these tests write to a cluster; run them in the lab, with hack/test.sh", 2)
    run("kubectl", "sparkops", "setup", "crds", "sparkapplication")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two Ray clusters that start at once can starve each other until a head exits, so Ray keeps to one lane."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("ray" if "ray" in item.nodeid else "spark"))


@pytest.fixture
def space():
    """Gives a namespace: one of those that an operator serves, or a new one with none."""
    made, locks = [], ExitStack()

    def enter(operator=None):
        if operator:  # Tests may run side by side, and an operator has one namespace.
            fcntl.flock(locks.enter_context((LAB / f"run/{operator}.lock").open("w")), fcntl.LOCK_EX)
        made.append(Namespace(operator or f"t-{uuid.uuid4().hex[:8]}", is_new=operator is None))
        return made[-1]

    with locks:
        yield enter
        for namespace in made:
            namespace.clean_up()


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
def shared():
    """Third-party files, which are not part of the project."""
    if not SHARED.exists():
        assert "CI" not in os.environ, "the shared folder is missing"
        pytest.skip("the shared folder is missing")
    return SHARED
