"""What keeps a working server up, for both kinds and both operator modes."""

import pytest
from cluster import example, until

KINDS = {
    "connect": ("sparkconnect/demo", "lab.test/spark", "spark-role=connect-server"),
    "ray": ("raycluster/demo", "lab.test/ray", "ray.io/node-type=head"),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "operator"), [("connect", "spark26"), ("connect", None), ("ray", "ray18"), ("ray", None)]
)
def test_a_typo_a_budget_and_a_kill_leave_the_server_up(space, name, operator):
    target, image, server = KINDS[name]
    ns = space(operator)
    ns.apply(example(name))
    ns.sparkops("rollout")
    first = ns.uids()
    ns.assert_refuses(target, "cannot pull", "--image", f"{image}:typo")

    ns.kubectl("create", "pdb", "keep", "--selector", server, "--min-available=1")
    until(lambda: ns.get("pdb/keep")["status"].get("currentHealthy") == 1)
    ns.assert_refuses(target, 'the PodDisruptionBudget "keep"', "--image", f"{image}:b")
    ns.kubectl("delete", "pdb", "keep")

    label, trial = ("stand-in", "StandIn") if name == "connect" else ("trial", "Trial")
    killed = ns.start("rollout", "--image", f"{image}:b")
    pod = until(lambda: ns.pods(f"kubectl-sparkops/{label}"))[0]
    killed.kill()
    # A stand-in has a real server's grace period, which Spark uses up.
    grace = pod["spec"]["terminationGracePeriodSeconds"] if name == "connect" else 0
    assert grace in (0, 30)
    until(lambda: not ns.names("jobs") and ns.uids() == first, 60 + grace)

    assert "only the image" in ns.sparkops("rollout", "restart", "--preflight=image").stderr
    assert not first & ns.uids()
    ns.assert_writes_nothing("rollout", "status")
    assert ns.report("rollout", "history")[0]["revisions"][-1]["cause"] == "rollout restart"
    uid = ns.get(target)["metadata"]["uid"]
    reasons = {event["reason"] for event in ns.get("events", f"--field-selector=involvedObject.uid={uid}")["items"]}
    assert {"RolloutRefused", trial, "Evicted", "RolloutSucceeded"} <= reasons
