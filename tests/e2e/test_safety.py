"""What keeps a working server up, for both kinds and both operator modes."""

import pytest
import yaml
from cluster import example, ray_job, slow, tls_secret, until
from routes import behind_middleware

KINDS = {
    "connect": ("sparkconnect/demo", "lab.test/spark", "spark-role=connect-server"),
    "ray": ("raycluster/demo", "lab.test/ray", "ray.io/node-type=head"),
}


@pytest.mark.parametrize(
    ("name", "operator"), [slow("connect", "spark26"), slow("connect", None), ("ray", "ray18"), slow("ray", None)]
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

    killed = ns.start("rollout", "--image", f"{image}:b")
    until(lambda: ns.pods("kubectl-sparkops/trial"))
    killed.kill()
    until(lambda: not ns.names("jobs") and ns.uids() == first, 60)

    assert "only the image" in ns.sparkops("rollout", "restart", "--preflight=image").stderr
    assert not first & ns.uids()
    ns.assert_writes_nothing("rollout", "status")
    assert ns.report("rollout", "history")[0]["revisions"][-1]["cause"] == "rollout restart"
    uid = ns.get(target)["metadata"]["uid"]
    reasons = {event["reason"] for event in ns.get("events", f"--field-selector=involvedObject.uid={uid}")["items"]}
    assert {"RolloutRefused", "Trial", "Evicted", "RolloutSucceeded"} <= reasons


@pytest.mark.parametrize(
    ("name", "operator", "endpoint"), [("connect", "spark26", "connect"), ("ray", "ray18", "dashboard")]
)
def test_a_server_from_a_reverted_spec_gets_no_traffic(space, name, operator, endpoint):
    target, _, server = KINDS[name]
    ns = space(operator)
    ns.apply(example(name))
    tls_secret(ns)
    login = ("--auth=token", "--tls-secret=lab-tls")
    ns.sparkops("expose", endpoint, "--host", f"{ns.name}.lab.test", *login, "--wait=false")
    ns.sparkops("rollout", "--preflight=none", "--force")
    assert f"{endpoint} is verified: it asks for" in ns.sparkops("expose").stderr

    def backends():
        slices = ns.get("endpointslices", "-l", f"kubernetes.io/service-name=demo-sparkops-{endpoint}")["items"]
        return [item for item in slices if item["ports"] and item["endpoints"]]

    assert backends()
    ns.patch(target, [{"op": "replace", "path": "/spec", "value": example(name)[-1]["spec"]}])
    ns.kubectl("delete", "pod", "-l", server, "--grace-period=1")
    until(lambda: [pod for pod in ns.pods(server) if pod["status"]["phase"] == "Running"])
    ns.assert_writes_nothing("status")
    assert backends() == []


@pytest.mark.slow  # Its pods ask for most of the CPU and get it, so it must run alone.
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


@pytest.mark.slow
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


def test_a_proof_names_the_broken_hop_or_says_what_it_cannot_tell(ns, shared):
    ns.apply(example("connect"))
    ns.sparkops("rollout")

    def proof(*flags, code):
        return ns.report("expose", "ui", "--timeout=6s", "--allow-unauthenticated", *flags, code=code)[0]["addresses"][
            0
        ]["proof"]

    assert "point ui.example.com there in DNS" in proof("--host", "ui.example.com", code=0)["detail"]
    assert proof("--host", f"{ns.name}.lab.test", "--port", "9", code=1)["brokenHop"] == "pod"
    assert proof("--port", "4040", "--class", "missing", code=1)["brokenHop"] == "controller"
    firewall = proof(*behind_middleware(ns, ipAllowList={"sourceRange": ["192.0.2.0/24"]}), code=0)
    assert firewall["verdict"] == "not verified" and "HTTP 403" in firewall["detail"]
    assert proof("--class", "traefik", "--issuer", "none-runs", code=0)["verdict"] == "not verified"
