"""A real Ray cluster that is rolled under a job and a Serve application."""

import pytest
import yaml
from cluster import ROOT, slow
from load_ray import deploy, greeting, steady_load

DEMO = "raycluster/demo"
HEAD = "ray.io/node-type=head"
WORKERS = ("--group", "cpu", "--image", "lab.test/ray:b", "--preflight=none")
SURGE = ("--max-surge=1", "--max-unavailable=0")
ALL_AT_ONCE = ("--max-surge=2", "--max-unavailable=0")


def start(ns):
    ns.apply(yaml.safe_load_all((ROOT / "tests/load/ray-serve.yaml").read_text()))
    ns.sparkops("rollout")
    return head_of(ns)


def head_of(ns):
    return ns.pods(HEAD)[0]["status"]["podIP"]


@pytest.mark.parametrize(("operator", "flags"), [("ray18", SURGE), slow("ray18", ()), slow(None, ALL_AT_ONCE)])
def test_workers_roll_under_load_and_serve_comes_back_to_a_new_head(space, operator, flags):
    ns = space(operator)
    head, user = start(ns), ns.user_for("rollout")
    deploy(head)
    with steady_load(head) as tally:
        assert ns.sparkops("rollout", *WORKERS, *flags, user).stderr.count("no more work") == 2
    assert (tally.job, tally.failed_tasks) == ("SUCCEEDED", 0)
    # Ray cannot save the request that a replica has in hand, and three are stopped at most.
    assert tally.failed_requests <= 3 < tally.requests
    assert ns.images() == ["lab.test/ray:a", "lab.test/ray:b", "lab.test/ray:b"]

    ns.assert_refuses(DEMO, "loses the Serve application greeter", "restart", "--preflight=none", "--drain-timeout=0")
    ns.sparkops("rollout", "restart", "--preflight=none", "--force", user)
    (status,) = ns.report("status")
    assert (status["state"], status["lostApplications"]) == ("Degraded", ["greeter"])
    ns.sparkops("rollout", "--restore-serve", user)
    assert greeting(head_of(ns)) == "b"
    assert ns.report("status")[0]["state"] == "Serving"
    ns.assert_writes_nothing("rollout", "--restore-serve")
