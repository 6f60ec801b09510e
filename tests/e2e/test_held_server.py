"""Work that reaches the old server after the spec is stored, while a real controller starts the new one."""

import subprocess
import time
from contextlib import contextmanager

import pytest
from cluster import pyspark, slow, statuses_of, until
from load_ray import call
from load_spark import spark_client
from test_plain_server import LAKE, lake
from test_ray_services_and_jobs import DELETION_DELAY, SHOP, answer, start_shop


@contextmanager
def most_ready_endpoints(ns):
    """The list gets the most that any Service had at once, when the block has ended."""
    ready = '--output=jsonpath={.endpoints[*].conditions.ready}{"\\n"}'
    words = ["kubectl", "-n", ns.name, "get", "endpointslices", "--watch", ready]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as watch:
        try:
            yield (most := [])
        finally:
            watch.terminate()
        most.append(max((line.count("true") for line in watch.stdout), default=0))


@pytest.mark.parametrize("way", ["forward", slow("route")])
def test_a_session_that_begins_after_the_spec_is_stored_keeps_its_pod(ns, way):
    rest, deployment = lake()
    deployment["spec"]["strategy"] = {"type": "RollingUpdate"}
    probe = {"tcpSocket": {"port": 15002}, "periodSeconds": 2}
    deployment["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] = probe
    ns.apply([*rest, deployment])
    ns.sparkops("rollout", "status", LAKE)
    if way == "route":
        ns.kubectl("expose", LAKE, "--port=15002")
        ns.kubectl("annotate", "service/lake", "traefik.ingress.kubernetes.io/service.serversscheme=h2c")
        ns.kubectl("create", "ingress", "lake", f"--rule={ns.name}.lab.test/*=lake:15002")
    flags = ("--image", "lab.test/spark:b", "--preflight=none", ns.user_for("rollout"))
    with ns.running("forward", "connect", LAKE, "--local-port=0") as forward:
        url = until(forward.out).strip() if way == "forward" else f"sc://{ns.name}.lab.test:80"
        with most_ready_endpoints(ns) as most, ns.running("rollout", LAKE, *flags) as rollout:
            until(lambda: "keeping replicaset/" in rollout.err())
            with spark_client("notebook", url) as notebook:
                pass
            rollout.wait(120)
            assert "last used" in rollout.err()
        assert notebook.failed == [] and pyspark(url) == "b"
    assert most == [1 if way == "route" else 0], "a route led to both pods at once"
    assert len(ns.get("pods", "-l", "app=lake")["items"]) == 1
    assert all(one["metadata"]["ownerReferences"][0]["controller"] for one in ns.get("replicasets")["items"])
    assert "paused" not in ns.get(LAKE)["spec"]
    assert all(service["spec"]["selector"] == {"app": "lake"} for service in ns.get("services")["items"])
    ns.assert_writes_nothing("rollout", LAKE)


def test_a_route_a_tunnel_and_a_job_that_begins_meanwhile_outlive_the_switch(space):
    start_shop(ns := space("ray18"))
    ns.assert_refuses(SHOP, "cannot start (StartError)", SHOP, "--image", "lab.test/pause:a")
    old_head = ns.pods("ray.io/node-type=head")[0]["status"]["podIP"]

    with ns.running("forward", "serve", SHOP, "--local-port", "0") as forward:
        urls = ("http://shop.lab.test", until(forward.out).strip())
        with statuses_of(urls[0], 0.5) as routed, statuses_of(urls[1], 0.5) as tunnelled:
            with ns.running("rollout", SHOP, "--image", "lab.test/ray:b", ns.user_for("rollout")) as rollout:
                until(lambda: "keeping raycluster/" in rollout.err(), 300)
                job = "/api/jobs/" + call(old_head, "POST", "/api/jobs/", {"entrypoint": "sleep 600"})["job_id"]
                until(lambda: "running work: Ray job" in rollout.err(), 300)
                time.sleep(DELETION_DELAY + 5)
                assert call(old_head, "GET", job)["status"] == "RUNNING"
                call(old_head, "POST", job + "/stop")
                rollout.wait(120)
            assert len(ns.names("rayclusters")) == 1
            until(lambda: [answer(url) for url in urls] == ["b", "b"], 10)
        assert routed == tunnelled == {200}
    ns.sparkops("diff")
    ns.assert_writes_nothing("rollout", SHOP)
