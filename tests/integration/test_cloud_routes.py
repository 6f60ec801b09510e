"""No cloud's controller runs here, so the tests write the status and the Events that one would."""

import yaml
from cluster import example, run, unscheduled
from routes import (
    ENVOY,
    NOW,
    accept,
    add_gateway,
    condition,
    install_crds,
    manifest,
    record_event,
    route_case,
    set_status,
)

GKE = "networking.gke.io/gateway"


def install_policy_types(folder):
    """With no schema: GKE's own CRDs are in no package."""
    for kind in ("GCPBackendPolicy", "HealthCheckPolicy"):
        plural = kind.lower()[:-1] + "ies"
        anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        version = {"name": "v1", "served": True, "storage": True, "schema": anything, "subresources": {"status": {}}}
        spec = {"group": "networking.gke.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        crd = manifest(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            f"{plural}.networking.gke.io",
            spec | {"versions": [version]},
        )
        (folder / f"{plural}.yaml").write_text(yaml.safe_dump(crd))
    install_crds(folder)


def proof_of(ns, code):
    return ns.report("status", "--probe", code=code)[0]["addresses"][0]["proof"]


def test_policies_are_owned_diffed_heard_and_removed(ns, tmp_path):
    install_policy_types(tmp_path)
    ns.apply(unscheduled(example("connect")))
    ns.sparkops("rollout", *NOW)
    gateway, exposer = add_gateway(ns, GKE), ns.user_for("expose")
    ns.sparkops(
        "expose",
        "ui",
        "--host",
        f"{ns.name}.example.com",
        gateway,
        "--controller=gke",
        "--allow-unauthenticated",
        *NOW,
        exposer,
    )
    policies, policy = "gcpbackendpolicies,healthcheckpolicies", "gcpbackendpolicy/demo-sparkops-ui"
    assert [item["metadata"]["ownerReferences"][0]["name"] for item in ns.get(policies)["items"]] == ["demo"] * 2
    ns.patch(policy, {"spec": {"default": {"timeoutSec": 30}}})
    assert "timeoutSec: 30 → 3600" in ns.sparkops("diff", code=1).stdout
    ns.sparkops("expose", *NOW)
    ns.sparkops("diff")

    assert proof_of(ns, 0)["verdict"] == "not verified"
    accept(ns, "httproute/demo-sparkops-ui", GKE)
    set_status(ns, "gateway/public", {"conditions": [condition("Programmed", "False", "Invalid")]})
    assert "Programmed=False (Invalid)" in proof_of(ns, 1)["detail"]
    set_status(ns, policy, {"conditions": [condition("Attached", "False", "Conflicted")]})
    assert "is not attached (Conflicted)" in proof_of(ns, 1)["detail"]

    taken = ns.sparkops(
        "expose", "connect", "--host", f"{ns.name}.example.com", "--allow-unauthenticated", gateway, *NOW, code=1
    )
    assert f"already serves {ns.name}.example.com/" in taken.stderr
    ns.sparkops("unexpose", exposer)
    assert ns.names(f"{policies},httproutes") == []


def test_a_warning_event_is_a_rejection_until_the_controller_succeeds(ns):
    ns.apply(unscheduled(route_case("ingress-rejected-by-warning-event")))
    ns.sparkops(
        "expose", "dashboard", "--host", "larch.example.com", "--class=balancer", "--allow-unauthenticated", *NOW
    )
    (ingress,) = (f"ingress/{name}" for name in ns.names("ingresses"))
    record_event(ns, ingress, "Warning", "FailedBuildModel")
    said = "(FailedBuildModel) as it says"
    assert said in ns.sparkops("expose", "--operator=absent", code=1).stderr
    assert proof_of(ns, 1)["brokenHop"] == "controller"
    assert [finding["level"] for finding in ns.findings(about=said, code=1)] == ["error"]
    record_event(ns, ingress, "Normal", "SuccessfullyReconciled")
    assert proof_of(ns, 0)["verdict"] == "not verified"
    run("kubectl", "delete", "ingressclass", "balancer")


def test_a_grpc_route_gives_way_only_to_an_accepted_successor(ns):
    ns.apply(unscheduled(example("connect")))
    ns.sparkops("rollout", *NOW)
    flags = ("--host", f"{ns.name}.example.com", "--allow-unauthenticated", "--controller=standard")
    ns.sparkops("expose", "connect", f"--gateway={ns.name}/public", *flags, *NOW)
    add_gateway(ns, ENVOY)
    assert "grpcroute/demo-sparkops-connect stays until" in ns.sparkops("expose", *NOW).stderr
    accept(ns, "httproute/demo-sparkops-connect-h2c", ENVOY)
    ns.sparkops("rollout", *NOW)
    assert [item["kind"] for item in ns.get("httproutes,grpcroutes")["items"]] == ["HTTPRoute"]
    ns.sparkops("diff")
