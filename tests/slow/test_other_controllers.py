"""A second ingress controller beside the lab's Traefik, at the address of second.lab.test."""

import pytest
from cluster import example, http_status, pyspark, ray_job, rendered_page, run, tls_secret, until
from routes import running

HOST = "second.lab.test"
ADDRESS = "127.0.0.2"


def await_controller():
    until(lambda: run("curl", "-s", f"http://{HOST}", code=None).returncode == 0, 30)


@pytest.fixture
def skipper():
    flags = ("-kubernetes", "-experimental-upgrade", "-support-listener=", f"-address={ADDRESS}:80")
    with running("kubectl", "proxy"), running("skipper", *flags):
        await_controller()
        yield ("--class", "skipper")


@pytest.fixture
def nginx_annotations():
    """Traefik's provider for Ingresses that were written for ingress-nginx."""
    ingress_class = """
      apiVersion: networking.k8s.io/v1
      kind: IngressClass
      metadata: {name: public}
      spec: {controller: k8s.io/ingress-nginx}
    """
    flags = (
        "--global.checknewversion=false",
        "--providers.kubernetesingressnginx",
        f"--entrypoints.web.address={ADDRESS}:80",
        f"--entrypoints.websecure.address={ADDRESS}:443",
    )
    run("kubectl", "create", "-f", "-", stdin=ingress_class)
    with running("traefik", *flags):
        await_controller()
        yield ("--class", "public")
    run("kubectl", "delete", "ingressclass", "public")


@pytest.mark.parametrize("controller", ["skipper", "nginx_annotations"])
def test_the_dashboard_under_a_sub_path(ns, request, controller, tmp_path):
    route = request.getfixturevalue(controller)
    (cluster,) = example("ray")
    cluster["spec"]["workerGroupSpecs"][0]["replicas"] = 1
    ns.apply([cluster])
    ns.sparkops("rollout")
    exposed = ns.sparkops(
        "expose", "dashboard", "--host", HOST, "--path", "/ray/v2.x", "--allow-unauthenticated", *route
    )
    assert "dashboard is verified" in exposed.stderr

    url = exposed.stdout.strip()
    (tmp_path / "upload.txt").write_text("uploaded " * 300_000)
    assert "uploaded" in ray_job(url, "--working-dir", tmp_path, script="f = open('upload.txt'); print(f.read(8))")
    assert "Recent jobs" in rendered_page(url.rstrip("/"))
    assert http_status(f"http://{HOST}/api/version") == 404


def test_skipper_serves_the_spark_ui_and_no_grpc(ns, skipper):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    assert (
        "ui is verified"
        in ns.sparkops("expose", "ui", "--host", HOST, "--path", "/ui/demo", "--allow-unauthenticated", *skipper).stderr
    )
    assert "Active(2)" in rendered_page(f"http://{HOST}/ui/demo/executors")
    for page, target in {"": "jobs/", "/": "jobs/", "/jobs/job?id=0": "jobs/job/?id=0"}.items():
        redirect = run("curl", "-s", "-w", "%{redirect_url}", f"http://{HOST}/ui/demo{page}").stdout
        assert redirect == f"http://{HOST}/ui/demo/{target}"

    connect = ("expose", "connect", "--host", f"c.{HOST}", "--allow-unauthenticated", *skipper)
    assert "cannot carry gRPC" in ns.sparkops(*connect, code=1).stderr
    assert "broken at the controller" in ns.sparkops(*connect, "--controller", "istio", code=1).stderr


def test_the_nginx_annotations_carry_grpc(ns, nginx_annotations):
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    tls_secret(ns)
    flags = ("--host", HOST, "--tls-secret", "lab-tls", "--allow-unauthenticated", *nginx_annotations)
    assert pyspark(ns.sparkops("expose", "connect", *flags).stdout.strip()) == "a"
