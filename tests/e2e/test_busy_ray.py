"""A real Ray cluster that is rolled under a job and a Serve application."""

import pytest
import yaml
from cluster import ROOT, ray_job, slow, until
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


ACTOR = """
import ray
ray.init(namespace="shop")
@ray.remote(num_cpus=0.1, max_restarts={})
class Keeper:
    def ping(self): pass
ray.get(Keeper.options(name="keeper", lifetime="detached", get_if_exists=True).remote().ping.remote())
"""
KILL = "import ray; ray.init(namespace='shop'); ray.kill(ray.get_actor('keeper'))"
HOLDER = """
import ray, time
big = ray.remote(max_retries=0)(lambda: bytes(5_000_000)).remote()
ray.wait([big], fetch_local=False)
print("held", flush=True)
time.sleep(40)
print("size", len(ray.get(big)))
"""


@pytest.mark.slow
def test_what_ray_would_lose_holds_its_worker(space):
    ns = space("ray18")
    url, both = f"http://{start(ns)}:8265", (*WORKERS, "--max-unavailable=2")
    ray_job(url, script=ACTOR.format(0))
    ns.assert_refuses(DEMO, "detached actor keeper", *both, "--drain-timeout=2s")
    ray_job(url, script=KILL)
    ray_job(url, script=ACTOR.format(1))
    ns.assert_refuses(DEMO, "detached actor keeper", *both, "--drain-timeout=2s")
    ray_job(url, "--no-wait", "--submission-id=holder", script=HOLDER)
    until(lambda: "held\n" in ns.sparkops("logs", "--job=holder").stdout.rpartition("print")[2])
    assert "objects that only its store has" in ns.sparkops("rollout", *both, "--end-actors=keeper").stderr
    assert "size 5000000" in ns.sparkops("logs", "--job=holder").stdout
    ray_job(url, script=ACTOR.format(1))
