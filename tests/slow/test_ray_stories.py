"""Long stories of a real Ray cluster."""

import pytest
import yaml
from cluster import LAB, ROOT, TASK, example, pasted, ray_job, rendered_page, run, until

DEMO = "raycluster/demo"
SERVE = """
from ray import serve
@serve.deployment(ray_actor_options={"num_cpus": 0})
def hello(): return "hello"
serve.start(http_options={"host": "0.0.0.0"})
serve.run(hello.bind(), name="greeter")
"""


def test_every_endpoint_by_ingress_and_by_gateway(ns, tmp_path):
    (cluster,) = example("ray")
    cluster["spec"]["workerGroupSpecs"][0]["replicas"] = 1
    ns.apply([cluster])
    ns.sparkops("rollout")
    (tmp_path / "upload.txt").write_text("uploaded " * 300_000)
    routes = (("--class", "traefik"), ("--gateway", "default/lab/http"))
    for route in routes:
        flags = ("--host", f"{ns.name}.lab.test", "--path", "/dashboards/demo", "--allow-unauthenticated", *route)
        url = ns.sparkops("expose", "dashboard", *flags, says="dashboard is verified").stdout.strip()
        assert "uploaded" in ray_job(url, "--working-dir", tmp_path, script="f = open('upload.txt'); print(f.read(8))")
        assert "Recent jobs" in rendered_page(url.rstrip("/"))
        client = ns.sparkops("expose", "client", "--host", f"c-{ns.name}.lab.test", "--allow-unauthenticated", *route)
        assert "client is verified" in client.stderr
        assert "image a" in run(LAB / "ray/bin/python", "-c", TASK, env={"RAY_ADDRESS": client.stdout.strip()}).stdout

    ray_job(url, script=SERVE)
    for route in routes:
        served = ns.sparkops("expose", "serve", "--host", f"s-{ns.name}.lab.test", *route)
        assert pasted(served.stderr, "serve") == "hello"
    ns.assert_refuses(DEMO, "Serve application greeter", "restart", "--preflight=none", "--drain-timeout=0")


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


def test_what_ray_would_lose_holds_its_worker(space):
    ns = space("ray18")
    ns.apply(yaml.safe_load_all((ROOT / "tests/load/ray-serve.yaml").read_text()))
    ns.sparkops("rollout")
    url = f"http://{ns.pods('ray.io/node-type=head')[0]['status']['podIP']}:8265"
    both = ("--group", "cpu", "--image", "lab.test/ray:b", "--preflight=none", "--max-unavailable=2")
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


@pytest.mark.alone  # Its pods ask for most of the CPU.
def test_a_head_that_fits_only_in_the_old_ones_place_goes_ahead_and_one_that_fits_nowhere_does_not(ns, tmp_path):
    def head_with(cpu, **placement):
        (cluster,) = example("ray")
        del cluster["spec"]["workerGroupSpecs"]
        pod = cluster["spec"]["headGroupSpec"]["template"]["spec"]
        pod["containers"][0]["resources"]["requests"]["cpu"] = cpu
        pod.update(placement)
        (tmp_path / "ray.yaml").write_text(yaml.safe_dump(cluster))
        return "-f", tmp_path / "ray.yaml"

    cpus = int(ns.get("node/lab")["status"]["allocatable"]["cpu"])
    ns.sparkops("rollout", *head_with(f"{cpus * 600}m"))
    for cpu, placement in ((f"{cpus * 1100}m", {}), ("50m", {"nodeSelector": {"pool": "typo"}})):
        ns.assert_refuses(
            "raycluster/demo", "even in the old one's place", *head_with(cpu, **placement), "--timeout=12s"
        )
    assert "only the image" in ns.sparkops("rollout", *head_with(f"{cpus * 700}m")).stderr


# One on each worker, since only the worker that is next is waited for.
DETACHED = """
import ray
@ray.remote(num_cpus=1, lifetime="detached")
class Keeper: pass
ray.get([Keeper.options(name="keeper", namespace=space).remote().__ray_ready__.remote() for space in "ab"])
"""


def test_a_detached_actor_holds_off_kuberays_workers_until_forced(space):
    ns = space("ray18")
    ns.apply(example("ray"))
    ns.sparkops("rollout")
    url = ns.sparkops("expose", "dashboard", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated").stdout
    ray_job(url.strip(), script=DETACHED)
    workers = ("--group", "cpu", "--image", "lab.test/ray:b")
    ns.assert_refuses("raycluster/demo", "detached actor keeper", *workers, "--drain-timeout=2s")
    ns.sparkops("rollout", *workers, "--force")
    assert ns.images() == ["lab.test/ray:a", "lab.test/ray:b", "lab.test/ray:b"]
