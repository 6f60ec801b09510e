"""Routes, Gateways and what their controllers write."""

import contextlib
import json
import subprocess
import time
import uuid
from pathlib import Path

import yaml
from cluster import LAB, ROOT, run, until

NOW = ("--wait=false", "--operator=absent")
OPEN = "--allow-unauthenticated"
DASHBOARDS = ("dashboard.enabled=true", "dashboard.urlFormat={{$appName}}.{{$appNamespace}}.lab.test")
GATEWAYS = "gateway.networking.k8s.io/v1"
ENVOY = "gateway.envoyproxy.io/gatewayclass-controller"


def manifest(version, kind, name, spec):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def route_case(name):
    text = (ROOT / f"tests/routes/{name}.yaml").read_text()
    text = text.replace("registry.example.com/ray:2.54.0", "lab.test/ray:a")
    return list(yaml.safe_load_all(text.replace("registry.example.com/spark:4.1.2", "lab.test/spark:a")))


def add_gateway(ns, controller):
    """Gives the flag that names a new Gateway, whose class has the namespace's name."""
    listeners = [
        {"name": "http", "port": 80, "protocol": "HTTP"},
        {"name": "https", "port": 443, "protocol": "HTTPS", "tls": {"certificateRefs": [{"name": "lab-tls"}]}},
    ]
    ns.apply(
        [
            manifest(GATEWAYS, "GatewayClass", ns.name, {"controllerName": controller}),
            manifest(GATEWAYS, "Gateway", "public", {"gatewayClassName": ns.name, "listeners": listeners}),
        ]
    )
    return f"--gateway={ns.name}/public"


def condition(kind, status, reason):
    return {"type": kind, "status": status, "reason": reason, "message": "as it says", "lastTransitionTime": stamp()}


def stamp():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def set_status(ns, target, status):
    ns.kubectl("patch", target, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))


def accept(ns, route, controller):
    """As a controller that does not run here would."""
    (parent,) = ns.get(route)["spec"]["parentRefs"]
    said = {
        "parentRef": parent,
        "controllerName": controller,
        "conditions": [condition("Accepted", "True", "Accepted")],
    }
    set_status(ns, route, {"parents": [said]})


def record_event(ns, target, kind, reason):
    about = ns.get(target)
    involved = {key: about["metadata"][key] for key in ("name", "namespace", "uid")} | {"kind": about["kind"]}
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"e{time.time_ns()}"},
        "involvedObject": involved,
    }
    ns.apply([event | {"type": kind, "reason": reason, "message": "as it says", "lastTimestamp": stamp()}])


def behind_middleware(ns, **spec):
    """The flags for an Ingress that goes through a new Middleware of Traefik's."""
    name = f"m{uuid.uuid4().hex[:8]}"
    ns.apply([manifest("traefik.io/v1alpha1", "Middleware", name, spec)])
    return (
        "--class=traefik",
        f"--annotation=traefik.ingress.kubernetes.io/router.middlewares={ns.name}-{name}@kubernetescrd",
    )


def controller_folder(name):
    return Path(run(ROOT / "hack/lab/controller", name, timeout=1500).stdout.strip())


def install_crds(*files):
    flags = [f"--filename={file}" for file in files]
    run("kubectl", "apply", "--server-side", "--force-conflicts", *flags)
    until(lambda: run("kubectl", "wait", "--for=condition=Established", *flags, code=None).returncode == 0, 30)


@contextlib.contextmanager
def running(*words):
    with (LAB / "run/second-controller.log").open("a") as log, subprocess.Popen(words, stdout=log, stderr=log) as child:
        try:
            yield
        finally:
            child.kill()


def hosts(ns):
    return sorted(rule.get("host") for ingress in ns.get("ingresses")["items"] for rule in ingress["spec"]["rules"])


def proven(ns, endpoint, *flags, timeout="9s", **options):
    return ns.report("expose", endpoint, f"--timeout={timeout}", *flags, **options)[0]["addresses"][0]
