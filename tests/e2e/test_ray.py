import base64
import signal

import manual
import pytest
from cluster import LAB, example, http_status, pasted, ray_job, run, slow, tls_secret, until

DEMO = "raycluster/demo"
HEAD = "ray.io/node-type=head"


def start(ns, **spec):
    cluster = example("ray")
    cluster[0]["spec"]["workerGroupSpecs"][0]["replicas"] = 1
    cluster[0]["spec"].update(spec)
    ns.apply(cluster)
    ns.sparkops("rollout")


def expose_dashboard(ns, *flags):
    exposed = ns.sparkops("expose", "dashboard", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated", *flags)
    assert "dashboard is verified" in exposed.stderr
    return exposed.stdout.strip()


@pytest.mark.parametrize("operator", ["ray18", slow(None)])
def test_a_new_image_reaches_the_jobs(space, operator):
    ns = space(operator)
    ns.apply(example("ray"))
    ns.sparkops("rollout")
    url = expose_dashboard(ns)
    assert "image a" in ray_job(url)
    manual.run_commands_for(ns, DEMO)

    ns.assert_refuses(DEMO, "Ray 2.99.0", "--group", "cpu", "--image", "lab.test/ray:newer")
    old = ns.uids()
    assert "state is lost" in ns.sparkops("rollout", "--image", "lab.test/ray:b", ns.user_for("rollout")).stderr
    assert http_status(f"{url}/api/version") == 200
    assert not old & ns.uids()
    assert ns.images() == ["lab.test/ray:b"] * 3
    assert "image b" in ray_job(url)
    ns.assert_writes_nothing("rollout")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_clients_do_not_wait_for_a_slow_probe(ns, stop):
    def has_shortcut():
        return "nativelb" in ns.kubectl("get", "service/demo-sparkops-dashboard", "-o", "yaml").stdout

    cluster = example("ray")
    del cluster[0]["spec"]["workerGroupSpecs"]
    head = cluster[0]["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["startupProbe"] = {"exec": {"command": ["true"]}, "initialDelaySeconds": 600}
    ns.apply(cluster)
    ns.sparkops("expose", "dashboard", "--host", f"{ns.name}.lab.test", "--allow-unauthenticated", "--wait=false")

    rollout = ns.start("rollout", "--lease-duration=6s", "--lease-renew-period=2s")
    try:
        until(lambda: http_status(f"http://{ns.name}.lab.test/api/version") == 200)
        assert not ns.pods(HEAD)[0]["status"]["containerStatuses"][0]["ready"]
    finally:
        rollout.send_signal(stop)
        print(rollout.communicate())
    if stop == signal.SIGKILL:
        assert has_shortcut()
        ns.sparkops("diff")
        ns.sparkops("rollout", "--wait=false")
    assert not has_shortcut()


def test_kuberay_does_its_own_recreate_and_never_sees_a_bad_image(space):
    ns = space("ray18")
    start(ns, upgradeStrategy={"type": "Recreate"})
    uid = ns.get(DEMO)["metadata"]["uid"]
    ns.assert_refuses(DEMO, "cannot pull", "--image", "lab.test/ray:typo")
    events = ns.requests(lambda: ns.sparkops("rollout", "--image", "lab.test/ray:b", "--preflight=none"))
    assert ns.images() == ["lab.test/ray:b"] * 2
    writes = [event["requestURI"] for event in events if event["verb"] in ("create", "delete")]
    assert [uri for uri in writes if "/pods/" in uri and "/eviction" not in uri] == []
    assert "evicted" not in ns.kubectl("get", "events", "--field-selector", f"involvedObject.uid={uid}").stdout


def test_the_token_login_the_drain_and_a_rollback(ns, tmp_path, monkeypatch):
    def token():
        return base64.b64decode(ns.get("secret/demo")["data"]["auth_token"]).decode()

    start(ns)
    tls_secret(ns)
    for variable in ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.setenv(variable, str(LAB / "run/ca.crt"))
    said = ns.sparkops("expose", "dashboard", "--host", f"{ns.name}.lab.test", "--tls-secret=lab-tls", "--auth=token")
    url = said.stdout.strip()
    assert ns.names("ingresses") == []
    ns.sparkops("rollout", "--preflight=none")
    until(lambda: http_status(f"{url}/api/jobs/") == 401, 20)
    old = token()
    ns.sparkops("rollout", "restart", "--rotate-token", "--preflight=none", "--drain-timeout=30s")
    assert token() != old
    until(lambda: http_status(f"{url}/api/jobs/") == 401, 20)
    run("curl", "-fsSH", f"Authorization: Bearer {old}", f"{url}/api/jobs/", code=22, says="403")
    assert "succeeded" in pasted(said.stderr, "dashboard")

    user, reader = (ns.user_for(purpose, "--may-read", "demo") for purpose in ("forward", "read"))
    with ns.running("forward", "client", "--local-port=0", user) as forward:
        until(lambda: "forwarding" in forward.err())
        assert pasted(forward.err(), "client", "print(ray.cluster_resources()['CPU'])") == "1.0"
    submit = (user, "forward", "--", LAB / "ray/bin/ray", "job", "submit", "--no-wait")
    ns.sparkops(*submit, "--submission-id=count", "--", "sh", "-c", "seq 2; sleep 4; seq 3 4")
    assert ns.sparkops("logs", "--job=count", "-f", reader).stdout.endswith("\n1\n2\n3\n4\n")
    ns.sparkops("logs", "--save", tmp_path, reader)
    assert len([path for path in tmp_path.glob("*/files/raylet.out") if path.stat().st_size]) == 2
    ns.sparkops(*submit, "--", "sleep", "600")
    until(lambda: [use["detail"] for use in ns.report("activity", reader)[0]["uses"]] == ["sleep 600"], 30)
    ns.assert_refuses(DEMO, "Ray job raysubmit", "restart", "--rotate-token", "--preflight=none", "--drain-timeout=1s")
    run("curl", "-fsH", f"Authorization: Bearer {token()}", f"{url}/api/jobs/")

    head = ns.uids(HEAD)
    flags = ("--group", "cpu", "--image", "lab.test/ray:typo", "--preflight=none", "--force", "--rollback-on-failure")
    assert "is back" in ns.sparkops("rollout", *flags, code=1).stderr
    assert ns.images() == ["lab.test/ray:a"] * 2
    assert ns.uids(HEAD) == head
