"""Canaries, and what others may evict."""

import json
import re

import pytest
from cluster import run, until
from toy_head import ROLL, SERVER, cluster_of

DIES_ON_B = """
import os, threading
if os.environ["LAB_IMAGE"] == "b":
    threading.Timer(8, os._exit, [1]).start()
"""


@pytest.mark.slow
def test_a_canary_that_does_not_stay_up_stops_the_fleet(ns):
    def outcomes(*words, code):
        return [(item["outcome"], item["message"]) for item in ns.report("rollout", *words, "--all", *ROLL, code=code)]

    fleet = [cluster_of(SERVER), cluster_of(DIES_ON_B + SERVER), cluster_of(SERVER)]
    for cluster, name in zip(fleet, ("current", "frail", "last"), strict=True):
        cluster["metadata"]["name"] = name
        cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["resources"] = {}
    fleet[0]["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["image"] = "lab.test/ray:b"
    ns.apply(fleet)
    ns.sparkops("rollout", "--all", *ROLL)

    last = ns.uids("ray.io/cluster=last")
    current, frail, spared = outcomes("--image", "lab.test/ray:b", "--canary=1", "--settle=2m", code=1)
    assert (current[0], frail[0], spared) == ("Unchanged", "Failed", ("NotStarted", "a canary failed"))
    assert ns.uids("ray.io/cluster=last") == last

    ns.kubectl("delete", "raycluster/frail")
    assert [outcome for outcome, _ in outcomes("restart", "--canary=1", "--settle=2s", code=0)] == ["RolledOut"] * 2


def test_doctors_budget_keeps_a_node_drain_from_the_server_and_not_a_rollout(ns):
    def risks():
        return ns.findings(about=" evict ")

    ns.apply([cluster_of(SERVER)])
    ns.sparkops("rollout", *ROLL)
    upgrade, autoscaler = risks()
    assert "no operator would bring it back" in upgrade["message"] and "safe-to-evict" in autoscaler["fix"]
    ns.sparkops("setup", "defaults", "--set", re.search("and set (.*)\\.$", upgrade["fix"])[1])
    ns.sparkops("rollout", *ROLL)
    until(lambda: not risks())
    (head,) = ns.names("pods")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": head}}
    path = f"/api/v1/namespaces/{ns.name}/pods/{head}/eviction"
    until(lambda: ns.get("pdb/sparkops-raycluster-demo")["status"].get("currentHealthy"))
    assert "budget" in run("kubectl", "create", "--raw", path, "-f", "-", stdin=json.dumps(eviction), code=1).stderr
    ns.sparkops("rollout", "restart", *ROLL)
