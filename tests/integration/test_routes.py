import pytest
import yaml
from cluster import example, tls_secret, unscheduled, until
from routes import NOW, OPEN, hosts


def test_a_route_in_a_file_makes_mends_and_removes_the_ingress(ns):
    objects = unscheduled(example("connect"))
    ns.apply(objects)
    objects[-1]["metadata"]["annotations"] = {"kubectl-sparkops/connect.auth": "none"}
    host = f"{ns.name}.lab.test"
    for ingress in (
        {"enabled": True, "hosts": [host], "tls": []},
        {"metadata": {"name": "mine"}, "spec": {"rules": [{"host": host}]}},
    ):
        objects[-1]["spec"]["server"]["ingress"] = ingress
        ns.sparkops("rollout", "-f", "-", *NOW, stdin=yaml.safe_dump_all(objects))
        assert hosts(ns) == [host]
        ns.assert_writes_nothing("rollout", "-f", "-", *NOW, stdin=yaml.safe_dump_all(objects))

    ns.patch("ingress/mine", {"spec": {"tls": [{"secretName": "by-hand"}]}})
    assert "by-hand" in ns.sparkops("diff", code=1).stdout
    ns.sparkops("expose", *NOW)
    ns.sparkops("diff")
    ns.sparkops("rollout", "-f", "-", *NOW, stdin=yaml.safe_dump_all(unscheduled(example("connect"))))
    assert hosts(ns) == []
    assert "kubectl-sparkops/connect.auth" not in ns.get("sparkconnect/demo")["metadata"].get("annotations", {})
    assert "kubectl sparkops expose connect" in ns.sparkops("expose", *NOW).stderr


def test_a_dry_run_shows_the_route_and_stores_nothing(ns):
    ns.apply(unscheduled(example("connect")))
    flags = ("--host", f"{ns.name}.lab.test", "--controller", "ingress-nginx", "--allow-unauthenticated", "--dry-run")
    shown = ns.sparkops("expose", "connect", *flags, *NOW).stdout
    assert "backend-protocol]: (none) → GRPC" in shown and f'"host":"{ns.name}.lab.test"' in shown
    assert ns.names("services,ingresses") == []
    assert "kubectl-sparkops/expose" not in ns.get("sparkconnect/demo")["metadata"]["annotations"]


@pytest.mark.alone
def test_setup_crds_lets_the_spec_hold_the_route(space):
    ns = space("spark26")
    ns.sparkops("setup", "crds", "sparkconnect")
    try:
        objects = unscheduled(example("connect"))
        objects[-1]["spec"]["server"]["ingress"] = {"enabled": True, "hosts": ["spec.lab.test"]}
        ns.apply(objects)
        assert "has no login" in ns.sparkops("expose", "--wait=false", code=1).stderr
        ns.kubectl("annotate", "sparkconnect/demo", "kubectl-sparkops/connect.auth=none")
        ns.sparkops("expose", "--wait=false")
        assert hosts(ns) == ["spec.lab.test"]
        ns.patch("sparkconnect/demo", {"spec": {"server": {"ingress": {"enabled": False}}}})
        ns.sparkops("expose", "--wait=false")
        assert hosts(ns) == []
        ns.patch("sparkconnect/demo", {"spec": {"server": {"ingress": {"enabled": True}}}})
        ns.sparkops("expose", "--wait=false")
    finally:  # As an upgrade of the operator would.
        field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/server/properties/ingress"
        ns.patch("crd/sparkconnects.sparkoperator.k8s.io", [{"op": "remove", "path": field}])
    until(lambda: "the CRD no longer has" in ns.sparkops("expose", "--dry-run").stderr, 30)
    ns.sparkops("expose", "--wait=false")
    assert hosts(ns) == ["spec.lab.test"]
    ns.kubectl("delete", "sparkconnect/demo")
    until(lambda: hosts(ns) == [], 30)


def test_a_taken_host_a_wrong_certificate_and_a_refusing_gateway_are_named(ns):
    ns.apply(unscheduled(example("connect")))
    tls_secret(ns)
    host = f"{ns.name}.lab.test"
    ns.kubectl("create", "ingress", "other", f"--rule={host}/*=other:80")
    assert "already serves" in ns.sparkops("expose", "ui", "--host", host, OPEN, *NOW, code=1).stderr
    assert (
        "is not for a.example.com"
        in ns.sparkops("expose", "ui", "--host", "a.example.com", "--tls-secret", "lab-tls", OPEN, *NOW, code=1).stderr
    )
    assert ns.names("services") == []
    refused = ns.sparkops("expose", "ui", "--host", host, "--gateway", "default/lab/nope", "--timeout=4s", OPEN, code=1)
    assert "the Gateway default/lab/nope" in refused.stderr


def test_kuberays_ingress_is_neither_edited_nor_duplicated(space):
    ns = space("ray18")
    (cluster,) = unscheduled(example("ray"))
    cluster["spec"]["headGroupSpec"].update(enableIngress=True, ingressOptions={"host": "own.lab.test"})
    ns.apply([cluster])
    until(lambda: hosts(ns) and ns.pods())
    ns.assert_writes_nothing("expose", "--wait=false")
    assert "kubectl delete ingress demo-head-ingress" in ns.sparkops("unexpose", "dashboard", code=1).stderr
    assert any(finding["fix"] for finding in ns.findings(about="is open", code=1))


def test_defaults_give_a_fleet_its_addresses(ns, cluster_defaults, tmp_path):
    assert (
        "did you mean dashboard.enabled?"
        in ns.sparkops("setup", "defaults", "--set", "dashbord.enabled=true", code=2).stderr
    )
    cluster_defaults(
        "dashboard.auth=none", "dashboard.urlFormat={{$appName}}.{{$appNamespace}}.lab.test", "allow.podsIn=t-*"
    )
    ns.sparkops("setup", "defaults", "--set", "dashboard.enabled=true")
    (cluster,) = unscheduled(example("ray"))
    only_kuberay = {
        **cluster,
        "metadata": {"name": "bad"},
        "spec": {**cluster["spec"], "enableInTreeAutoscaling": True},
    }
    ns.apply([only_kuberay, cluster])

    fleet = ("rollout", "-A", "--namespaces", ns.name, *NOW, "--metrics-file", tmp_path / "run.prom")
    assert [item["outcome"] for item in ns.report(*fleet, "--parallel=1", "--max-failures=1", code=1)] == [
        "Failed",
        "NotStarted",
    ]
    assert [item["outcome"] for item in ns.report(*fleet, code=1)] == ["Failed", "Applied"]
    assert 'sparkops_rollouts{outcome="Applied"} 1' in (tmp_path / "run.prom").read_text()
    assert ns.names("ingresses") == ["demo-head-ingress"]

    ns.patch("configmap/kubectl-sparkops", {"data": {"dashboard.enabled": "maybe"}})
    ns.sparkops("expose", "demo", *NOW)
    assert hosts(ns) == [f"demo.{ns.name}.lab.test"]
    ns.patch("configmap/kubectl-sparkops", {"data": {"dashboard.enabled": "true"}})
    ns.sparkops("unexpose", "dashboard", "demo")
    ns.sparkops("expose", "demo", *NOW)
    assert hosts(ns) == []


def test_the_printed_roles_are_enough_with_no_pod_running(ns):
    ns.apply(unscheduled(example("connect")))
    reader, exposer, roller = (ns.user_for(purpose) for purpose in ("read", "expose", "rollout"))
    assert "- create `pod/demo-server`" in ns.sparkops("diff", "-o", "markdown", reader, code=1).stdout
    ns.sparkops("rollout", *NOW, roller)
    assert "setup rbac --for rollout" in ns.sparkops("rollout", "restart", *NOW, exposer, code=1).stderr
    ns.sparkops("rollout", "--image", "lab.test/spark:b", "--preflight=none", *NOW, roller)
    (revision,) = ns.report("rollout", "history", "--revision=2", roller)[0]["revisions"]
    assert f"--as={revision['user']}" == roller
    assert revision["changes"] == [{"field": "spec.image", "before": "lab.test/spark:a", "after": "lab.test/spark:b"}]

    # This pod will never answer, so a wait for it would time out.
    said = ns.sparkops(
        "expose", "connect", "--host", f"{ns.name}.lab.test", "--auth=token", "--tls-in-front", "--timeout=5s", exposer
    )
    assert "held back until a rollout" in said.stderr
    for route in (("--class", "traefik"), ("--gateway", "default/lab/http")):
        ns.sparkops("expose", "ui", "--host", f"ui-{ns.name}.lab.test", "--path", "/ui", *route, OPEN, *NOW, exposer)
    ns.sparkops("unexpose", exposer)
    assert ns.names("ingresses,httproutes,middlewares") == []
    assert "has no token login" in ns.sparkops("rollout", "restart", "--rotate-token", roller, code=1).stderr
    ns.patch("sparkconnect/demo", {"spec": {"sparkVersion": "3.5.6"}})
    assert "--auth token" not in ns.sparkops("expose", "connect").stderr


def test_consent_that_is_taken_back_closes_the_route(ns):
    ns.apply(unscheduled(example("ray")))
    dashboard, host = ("expose", "dashboard", *NOW), f"{ns.name}.lab.test"
    for flags, code in (((), 0), (("--host", f"new-{host}"), 1)):
        ns.sparkops(*dashboard, "--host", host, "--allow-unauthenticated")
        assert hosts(ns) == [host]
        assert "closed" in ns.sparkops(*dashboard, "--allow-unauthenticated=false", *flags, code=code).stderr
        assert ns.names("ingresses,services") == ["demo-head-svc"]
    ns.sparkops("rollout", *NOW)
    assert "has no login" in ns.sparkops(*dashboard, "--host", host, code=1).stderr
    assert hosts(ns) == []
