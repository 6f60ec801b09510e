"""What the controllers' own code makes of our routes, where their proxies cannot be run."""

import json
import re
import time

import pytest
import yaml
from cluster import LAB, example, run, tls_secret, unscheduled, until
from routes import ENVOY, NOW, add_gateway, controller_folder, install_crds, manifest, route_case, running

OPEN = ("--allow-unauthenticated", *NOW)
GRPC, HTTP = ("connect", "client"), ("ui", "dashboard", "serve")


@pytest.fixture
def served(ns):
    """A Spark server and a Ray cluster whose pods never start."""
    ns.apply(unscheduled(example("connect") + example("ray")))
    tls_secret(ns)
    return ns


def expose(ns, endpoint, *flags, code=0):
    return ns.sparkops("expose", endpoint, "--host", f"{endpoint}.{ns.name}.test", *flags, *OPEN, code=code)


def found(value, key):
    """Every value under that key, at any depth."""
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    own = [value[key]] if isinstance(value, dict) and key in value else []
    return own + [item for child in children for item in found(child, key)]


def camel_case(name):
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


def forwarding(config, ns, endpoint):
    """Envoy's action for the endpoint's host, and the cluster that it names."""
    hosts = [host for hosts in found(config, "virtualHosts") for host in hosts]
    actions = [
        route["route"]
        for host in hosts
        if f"{endpoint}.{ns.name}.test" in host["domains"]
        for route in host["routes"]
        if "route" in route
    ]
    assert actions, f"no route to {endpoint}"
    return actions[0], next(
        one for one in found(config, "cluster") if isinstance(one, dict) and one["name"] == actions[0]["cluster"]
    )


def assert_carries_all(config, ns):
    for endpoint in GRPC + HTTP:
        action, cluster = forwarding(config, ns, endpoint)
        assert action["timeout"] == "0s", endpoint
        assert bool(found(cluster, "http2ProtocolOptions")) == (endpoint in GRPC), endpoint
        assert "transportSocket" not in cluster, endpoint
    assert "websocket" in found([forwarding(config, ns, "dashboard")[0], found(config, "filterChains")], "upgradeType")


def envoy_gateways_config(ns):
    objects = ns.get("gateways,httproutes,grpcroutes,services,clienttrafficpolicies")["items"]
    objects += [ns.get(f"gatewayclass/{ns.name}"), ns.get(f"namespace/{ns.name}"), ns.get("secret/lab-tls")]
    for item in objects:
        item.pop("status", None)
    translate = (controller_folder("envoy") / "run", "x", "translate", "--to=gateway-api,xds", "-o", "json", "-f", "-")
    return json.loads(run(*translate, stdin=yaml.safe_dump_all(objects)).stdout)


def test_envoy_gateway_sets_no_time_limit_and_speaks_http2(served):
    ns, crds = served, controller_folder("envoy") / "module/charts/gateway-helm/charts/crds/crds/generated"
    install_crds(crds / "gateway.envoyproxy.io_clienttrafficpolicies.yaml")
    gateway = f"--gateway={ns.name}/public"
    expose(ns, "connect", gateway, "--controller=standard")
    add_gateway(ns, ENVOY)
    assert "timeout" not in forwarding(envoy_gateways_config(ns), ns, "connect")[0]  # Envoy's own 15 s.
    ns.sparkops("expose", "connect", *NOW)
    both = envoy_gateways_config(ns)
    assert {said["type"]: said["status"] for said in found(both["httpRoutes"], "conditions")[0]}["Accepted"] == "True"
    ns.kubectl("delete", "grpcroutes", "--all")

    assert set(found(both, "headersWithUnderscoresAction")) == {"REJECT_REQUEST"}
    assert "withUnderscoresAction: Allow" in expose(ns, "client", gateway, code=1).stderr
    target = {"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "public"}
    allow = {"targetRefs": [target], "headers": {"withUnderscoresAction": "Allow"}}
    ns.apply([manifest("gateway.envoyproxy.io/v1alpha1", "ClientTrafficPolicy", "underscores", allow)])
    for endpoint in ("client", *HTTP):
        expose(ns, endpoint, gateway, *(("--path=/p",) if endpoint == "ui" else ()))
    config = envoy_gateways_config(ns)
    assert_carries_all(config, ns)
    assert "REJECT_REQUEST" not in found(config, "headersWithUnderscoresAction")
    assert forwarding(config, ns, "client")[0]["idleTimeout"] == "0s"
    assert forwarding(config, ns, "ui")[0]["regexRewrite"]["substitution"] == "/"


@pytest.fixture
def contour(served, tmp_path):
    """Contour's control plane for the Gateway `public`. Gives what it would send to Envoy."""
    folder = controller_folder("contour")
    install_crds(folder / "module/examples/contour/01-crds.yaml")
    (tmp_path / "contour.yaml").write_text(
        json.dumps({"gateway": {"gatewayRef": {"namespace": served.name, "name": "public"}}})
    )
    addresses = [f"--{name}-address=127.0.0.2" for name in ("xds", "http", "health", "debug-http")]
    flags = (
        "--insecure",
        "--disable-leader-election",
        f"--kubeconfig={LAB}/run/kubeconfig",
        f"--watch-namespaces={served.name}",
    )
    unserved = [f"--disable-feature={name}" for name in ("tlsroutes", "tcproutes", "backendtlspolicies")]

    def first_answer(service):
        """The client prints its request and then each answer, and names fields as the .proto files do."""
        printed = run("timeout", "2", folder / "run", "cli", "--contour=127.0.0.2:8001", service, code=124).stdout
        answer = re.findall(r"^\{.*?^\}", printed, re.DOTALL | re.MULTILINE)[1]
        return json.loads(answer, object_hook=lambda fields: {camel_case(key): fields[key] for key in fields})[
            "resources"
        ]

    def config():
        time.sleep(1)  # Contour gathers changes for up to half of that.
        return [*first_answer("rds"), *first_answer("lds"), *({"cluster": cluster} for cluster in first_answer("cds"))]

    with running(folder / "run", "serve", *flags, *addresses, *unserved, "-c", tmp_path / "contour.yaml"):
        until(lambda: run("curl", "-fs", "http://127.0.0.2:8000/healthz", code=None).returncode == 0, 30)
        yield config


def test_contour_sets_no_time_limit_and_speaks_http2(served, contour):
    ns, gateway = served, f"--gateway={served.name}/public"
    expose(ns, "connect", gateway, "--controller=standard")
    add_gateway(ns, "projectcontour.io/gateway-controller")
    until(lambda: "status" in ns.get("grpcroute/demo-sparkops-connect"), 30)
    assert "timeout" not in forwarding(contour(), ns, "connect")[0]  # Envoy's own 15 s.
    moved = ns.sparkops("expose", "connect", *NOW).stderr
    assert moved.index("created httproute") < moved.index("deleted grpcroute")
    for endpoint in ("client", *HTTP):
        expose(ns, endpoint, gateway)
    assert_carries_all(contour(), ns)

    ns.patch("sparkconnect/demo", {"spec": {"sparkConf": {"spark.ssl.ui.enabled": "true"}}})
    ns.sparkops("expose", "ui", *NOW)
    assert "transportSocket" in forwarding(contour(), ns, "ui")[1]

    ns.patch("sparkconnect/demo", {"spec": {"sparkConf": {"spark.ssl.ui.enabled": None}}})
    for endpoint in GRPC + HTTP:
        expose(ns, endpoint, "--class=contour")
    assert ns.names("httproutes") == []
    assert_carries_all(contour(), ns)


def test_gkes_translator_finds_negs_and_a_health_check(served):
    ns, translate = served, (controller_folder("gke") / "run", served.name)
    run(*translate)
    ns.apply(unscheduled(route_case("expose-ui-with-spark-tls")))
    expose(ns, "dashboard", "--class=gce")
    expose(ns, "ui", "beech", "--class=gce-regional-external")
    ui, dashboard = (json.loads(line) for line in run(*translate).stdout.splitlines())
    for backend, protocol, path in ((ui, "HTTPS", "/api/v1/version"), (dashboard, "HTTP", "/api/gcs_healthz")):
        assert (backend["NEGEnabled"], backend["Protocol"]) == (True, protocol)
        assert backend["BackendConfig"]["spec"] == {
            "timeoutSec": 3600,
            "healthCheck": {"type": protocol, "requestPath": path},
        }
    assert "nothing to do" in ns.sparkops("expose", "--all", *NOW).stderr
    ns.sparkops("unexpose", "--all")
    assert ns.names("backendconfigs") == []


@pytest.fixture
def aws_crds():
    crds = controller_folder("aws") / "module/config/crd"
    files = (
        crds / "gateway/gateway.k8s.aws_targetgroupconfigurations.yaml",
        crds / "bases/elbv2.k8s.aws_ingressclassparams.yaml",
    )
    install_crds(*files)
    yield
    run("kubectl", "delete", *(f"--filename={file}" for file in files))


def test_awss_crds_take_our_policies_whole_and_give_a_class_its_settings(served, aws_crds):
    ns, gateway = served, add_gateway(served, "gateway.k8s.aws/alb")
    assert "cannot tell which controller" in expose(ns, "ui", gateway, ns.user_for("expose"), code=1).stderr
    ns.patch("sparkconnect/demo", {"spec": {"sparkConf": {"spark.ssl.ui.enabled": "true"}}})
    for endpoint in GRPC + HTTP:
        expose(ns, endpoint, gateway)
    assert found(ns.get("targetgroupconfigurations"), "targetType") == ["ip"] * 5
    assert "nothing to do" in ns.sparkops("expose", "--all", *NOW).stderr

    settings = {"certificateArn": ["ARN"], "group": {"name": "shared"}, "scheme": "internet-facing"}
    named = {"apiGroup": "elbv2.k8s.aws", "kind": "IngressClassParams", "name": ns.name}
    ns.apply(
        [
            manifest("elbv2.k8s.aws/v1beta1", "IngressClassParams", ns.name, settings),
            manifest(
                "networking.k8s.io/v1",
                "IngressClass",
                ns.name,
                {"controller": "ingress.k8s.aws/alb", "parameters": named},
            ),
        ]
    )
    assert expose(ns, "serve", f"--class={ns.name}").stdout.startswith("https://")
    assert "idle_timeout" not in json.dumps(ns.get("ingresses"))
    run("kubectl", "delete", "ingressclass", ns.name)
