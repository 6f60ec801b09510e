"""What a rollout of Ray's workers, or of its head, must not end."""

import urllib.request
from concurrent.futures import ThreadPoolExecutor

from cluster import LAB, run
from releases import BASE, HEAD, TARGET, firewall, manifests, start

DEMO = TARGET["ray"]
WORKERS = ("restart", "--group", "cpu", "--preflight=none")


def with_two_workers(ns, release):
    objects = manifests("ray", release)
    objects[0]["spec"]["workerGroupSpecs"][0]["replicas"] = 2
    start(ns, objects)


def submit_command(ns, release, *words):
    """Runs that release's own `ray job submit` through `forward`."""
    folder = LAB / ("ray" if release == BASE["ray"] else f"releases/ray-{release}/lib")
    ns.sparkops("forward", "--", folder / "bin/ray", "job", "submit", *words, env={"PYTHONPATH": str(folder)})


def submit(ns, release, script):
    submit_command(ns, release, "--", "python", "-c", script)


def ask(ns, seconds=0):
    url = f"http://{ns.pods(HEAD)[0]['status']['podIP']}:8000/?seconds={seconds}"
    return lambda: urllib.request.urlopen(url, timeout=120).read().decode()


SERVE = """
import asyncio, ray
from ray import serve
@ray.remote(num_cpus=0.1, max_restarts=-1)
class Helper:
    def ping(self): pass
@serve.deployment(num_replicas={replicas}, max_replicas_per_node=1, ray_actor_options={{"num_cpus": 0.1}})
class Engine:
    def __init__(self):
        if {helped}:
            self.helper = Helper.options(name="helper", lifetime="detached", get_if_exists=True).remote()
            ray.get(self.helper.ping.remote())
    async def __call__(self, request):
        await asyncio.sleep(float(request.query_params["seconds"]))
        return "done"
serve.start(proxy_location="HeadOnly", http_options={{"host": "0.0.0.0"}})
serve.run(Engine.bind(), name="llm")
"""


def test_a_replicas_own_actor_and_its_request_are_waited_for(space):
    ns = space("ray18")
    with_two_workers(ns, BASE["ray"])
    submit(ns, BASE["ray"], SERVE.format(replicas=2, helped=True))
    ns.assert_refuses(DEMO, "detached actor helper", *WORKERS, "--max-unavailable=2", "--drain-timeout=2s")
    assert "detached actor helper" in ns.report("activity")[0]["rolloutWaitsFor"]

    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(ask(ns, 25)) for _ in range(4)]
        said = ns.sparkops("rollout", *WORKERS, "--end-actors=Helper").stderr
        assert "requests to deployment Engine" in said
        assert [answer.result() for answer in answers] == ["done"] * 4


def test_a_recent_serve_moves_its_only_replica_and_ray_data_holds_up_no_head(space):
    ns = space("ray18")
    with_two_workers(ns, "2.61.0")
    submit(ns, "2.61.0", SERVE.format(replicas=1, helped=False))
    rollout, call = ns.start("rollout", *WORKERS), ask(ns, 1)
    while rollout.poll() is None:
        assert call() == "done"
    print(said := rollout.stderr.read())
    assert rollout.returncode == 0 and "which Serve moves" in said

    submit(ns, "2.61.0", "from ray import serve; serve.shutdown()")
    usage = "import os; os.environ['RAY_USAGE_STATS_ENABLED'] = '1'"
    submit(ns, "2.61.0", f"{usage}; import ray.data; print(ray.data.range(4).map(lambda row: row).take_all())")
    assert ns.report("activity")[0]["state"] == "Idle"


def test_rays_login_by_kubernetes_tokens_lets_us_drain_and_prove(space):
    ns = space("ray18")
    ns.kubectl("create", "serviceaccount", "ray", code=None)
    account = f"--serviceaccount={ns.name}:ray"
    ns.kubectl("create", "clusterrolebinding", "ray", "--clusterrole=system:auth-delegator", account, code=None)
    rule = {"apiGroups": ["ray.io"], "resources": ["rayclusters"], "verbs": ["ray:write"]}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "ray"}, "rules": [rule]}
    ns.apply([role])
    ns.kubectl("create", "rolebinding", "ray", "--role=ray", account, code=None)
    (cluster,) = manifests("ray", "2.61.0")
    cluster["spec"]["authOptions"] = {"mode": "token", "enableK8sTokenAuth": True}
    for group in [cluster["spec"]["headGroupSpec"], *cluster["spec"]["workerGroupSpecs"]]:
        group["template"]["spec"]["serviceAccountName"] = "ray"
    start(ns, [cluster])

    head = ns.pods(HEAD)[0]["status"]["podIP"]
    assert run("curl", "-so/dev/null", "-w%{http_code}", f"http://{head}:8265/api/jobs/").stdout == "401"
    assert "serviceaccounts/token" in ns.sparkops("activity", ns.user_for("read"), code=None).stdout
    said = ns.sparkops("rollout", "restart", ns.user_for("rollout")).stderr
    assert "no work is running" in said and said.count(" ran a job") == 2


def test_an_older_rays_job_log_has_no_marks_even_through_a_tunnel(ns):
    start(ns, manifests("ray", "2.40.0"))
    job = ("--no-wait", "--submission-id=a", "--", "sh", "-c", "echo x; sleep 5; echo y")
    with firewall("drop", 8265):
        submit_command(ns, "2.40.0", *job)
        assert ns.sparkops("logs", "--job=a", "-f").stdout.splitlines()[-2:] == ["x", "y"]
