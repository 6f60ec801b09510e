"""Routes and logins, with a real API server, Traefik and KubeRay, and a head that is a small script."""

import json
import time

import pytest
import yaml
from cluster import ROOT, example, http_status, run, statuses_of, unscheduled, until
from routes import NOW, OPEN, manifest
from toy_head import ROLL, SERVER, cluster_of

AUTH_URL = "nginx.ingress.kubernetes.io/auth-url"
MIDDLEWARES = "traefik.ingress.kubernetes.io/router.middlewares"
ENABLED = ("dashboard.enabled=true", "dashboard.urlFormat={{$appName}}.{{$appNamespace}}.lab.test")


@pytest.fixture
def cron_job(ns, cluster_defaults):
    """Runs what the chart's CronJob does, with its role, on some namespaces."""
    rules = yaml.safe_load((ROOT / "deploy/chart/rules.yaml").read_text())["exposer"]
    ns.apply(
        [
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRole",
                "metadata": {"name": ns.name},
                "rules": rules,
            }
        ]
    )
    ns.kubectl("create", "clusterrolebinding", ns.name, f"--clusterrole={ns.name}", f"--user={ns.name}")

    def expose(*spaces, code=0):
        names = ",".join(one.name for one in spaces)
        return ns.sparkops("expose", "-A", "--wait=false", f"--namespaces={names}", f"--as={ns.name}", code=code).stderr

    yield expose
    ns.kubectl("delete", "clusterrole,clusterrolebinding", ns.name)


def hosts(ns):
    return sorted(rule.get("host") for ingress in ns.get("ingresses")["items"] for rule in ingress["spec"]["rules"])


def findings(ns, code):
    return " ".join(
        one["message"] for one in json.loads(ns.sparkops("doctor", "-o", "json", code=code).stdout)["findings"]
    )


def test_a_declared_route_is_held_back_and_the_rest_goes_ahead(ns):
    (cluster,) = unscheduled(example("ray"))
    cluster["spec"]["headGroupSpec"] |= {"enableIngress": True, "ingressHost": f"{ns.name}.lab.test"}
    said = ns.sparkops("rollout", "-f", "-", *NOW, stdin=yaml.safe_dump(cluster), code=1).stderr
    assert ns.pods() and hosts(ns) == []
    (consent,) = (words for words in said.split("`") if words.endswith(OPEN))
    run(*consent.split(), *NOW)
    assert hosts(ns) == [f"{ns.name}.lab.test"]


def test_an_open_route_is_shown_and_then_closed_by_any_run_that_writes(ns, cluster_defaults):
    ns.apply(unscheduled(example("connect")))
    ns.sparkops("rollout", *NOW)
    ns.sparkops("expose", "ui", "--host", f"{ns.name}.lab.test", OPEN, *NOW)
    no_consent = {"version": 1, "endpoints": {"ui": {"hosts": [f"{ns.name}.lab.test"]}}}
    ns.kubectl("annotate", "--overwrite", "sparkconnect/demo", f"kubectl-sparkops/expose={json.dumps(no_consent)}")
    assert "- delete ingress/demo-sparkops-ui" in ns.sparkops("diff", code=1).stdout
    assert "the next run that writes deletes ingress/demo-sparkops-ui" in findings(ns, code=1)

    cluster_defaults("ui.auth=none")
    ns.sparkops("rollout", *NOW)
    assert hosts(ns) == [f"{ns.name}.lab.test"]
    cluster_defaults("ui.auth=")
    ns.patch("sparkconnect/demo", {"spec": {"server": {"template": {"spec": {"serviceAccountName": "missing"}}}}})
    assert "does not exist" in ns.sparkops("rollout", *NOW, code=1).stderr
    assert hosts(ns) == []


def test_a_head_that_kuberay_makes_without_the_login_gets_no_traffic(space, cron_job, cluster_defaults):
    ns = space("ray18")
    cluster = cluster_of(SERVER)
    cluster["spec"] |= {"rayVersion": "2.54.0", "authOptions": {"mode": "token"}}
    ns.apply([cluster])
    url = f"http://demo.{ns.name}.lab.test/"

    def new_head():
        ns.kubectl("delete", "pods", "--all", "--grace-period=1")
        until(lambda: ns.sparkops("status", "-o", "json").stdout.count('"ready": true'))
        until(lambda: "its port" not in ns.sparkops("status").stdout)

    cluster_defaults(*ENABLED)
    until(ns.pods)
    assert "in the clear" in cron_job(ns, code=1)
    cluster_defaults("dashboard.tlsInFront=true")
    cron_job(ns)
    until(lambda: http_status(url) == 200)
    new_head()
    cron_job(ns)
    until(lambda: http_status(url) == 200)

    ns.patch("raycluster/demo", {"spec": {"authOptions": None}})
    new_head()
    with statuses_of(url) as statuses:
        time.sleep(5)
    assert 200 not in statuses
    assert "has no login" in cron_job(ns, code=1)
    assert hosts(ns) == []


def test_an_external_login_is_proven_before_anyone_gets_in(ns, shared, cron_job, cluster_defaults):
    ns.apply([cluster_of(SERVER)])
    ns.sparkops("rollout", *ROLL)
    ns.kubectl("create", "secret", "generic", "users", "--from-literal=users=me:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M=")
    login = manifest("traefik.io/v1alpha1", "Middleware", "login", {"basicAuth": {"secret": "users"}})
    ns.apply([login])
    url = f"http://{ns.name}.lab.test/api/version"
    expose = ("expose", "dashboard", "--wait=false")

    def member():
        return run("curl", "-fsu", "me:test", url, code=None).stdout

    with statuses_of(url) as statuses:
        assert "HTTP 502" in ns.sparkops(*expose, "--host", f"{ns.name}.lab.test", "--auth=external", code=1).stderr
        ns.sparkops(*expose, f"--annotation={MIDDLEWARES}={ns.name}-login@kubernetescrd")
        assert "ray_version" in member()
        assert "is open" not in findings(ns, code=0)
        assert ns.report("status", "--probe")[0]["addresses"][0]["proof"]["verdict"] == "verified"
        ns.assert_writes_nothing(*expose)

        ns.sparkops(*expose, f"--annotation={MIDDLEWARES}-", code=1)
        assert member() == ""
        ns.sparkops(*expose, f"--annotation={MIDDLEWARES}={ns.name}-login@kubernetescrd")
    assert 200 not in statuses and 401 in statuses

    ns.patch("middleware/login", {"spec": {"basicAuth": None, "compress": {}}})
    until(lambda: http_status(url) == 200)
    assert "strangers get in" in ns.sparkops("status", "--probe", code=1).stdout
    cluster_defaults("allow.hosts=")
    assert "strangers got in" in cron_job(ns, code=1)
    assert http_status(url) == 502
    ns.kubectl("replace", "-f", "-", stdin=yaml.safe_dump(ns.get("middleware/login") | {"spec": login["spec"]}))
    until(lambda: http_status(url) == 401)
    cron_job(ns)
    assert "ray_version" in member()


def test_a_run_that_cannot_call_the_route_neither_opens_nor_closes_it(ns):
    def target_port():
        return ns.get("service/demo-sparkops-dashboard")["spec"]["ports"][0]["targetPort"]

    ns.apply(unscheduled(example("ray")))
    expose = ("expose", "dashboard", "--host", "nowhere.invalid", "--class=none-runs", *NOW)
    assert "cannot be called from here" in ns.sparkops(*expose, "--auth=external", code=1).stderr
    assert target_port() == 1
    ns.sparkops(*expose, OPEN)
    assert "neither opened nor closed" in ns.sparkops(*expose, "--auth=external").stderr
    assert "neither opened nor closed" in ns.sparkops(*expose, "--annotation=a.test/b=c", code=1).stderr
    assert target_port() == 8265


def test_a_namespace_does_not_steer_the_cron_job(ns, cron_job, cluster_defaults):
    def annotations():
        return ns.get("ingress/demo-head-ingress")["metadata"]["annotations"]

    ns.apply(unscheduled(example("ray")))
    cluster_defaults(*ENABLED, "dashboard.auth=none", f"dashboard.annotations={{{AUTH_URL}: sso}}")
    ns.sparkops("setup", "defaults", "--set", "dashboard.annotations={a.test/size: 1g}")
    ns.kubectl("annotate", "raycluster/demo", f"{AUTH_URL}=", "nginx.ingress.kubernetes.io/server-snippet=x")
    assert "without a.test/size, nginx.ingress.kubernetes.io/server-snippet" in cron_job(ns)
    assert annotations()[AUTH_URL] == "sso" and not any("snippet" in key or "size" in key for key in annotations())

    ns.sparkops("setup", "defaults", "--set", "dashboard.urlFormat=demo.other.lab.test/api")
    assert "allow.hosts" in cron_job(ns, code=1)
    assert hosts(ns) == [f"demo.{ns.name}.lab.test"]
    assert "allow.podsIn" in ns.sparkops("rollout", "-A", f"--namespaces={ns.name}", "--wait=false", code=1).stderr
    assert ns.pods() == []

    ns.patch("configmap/kubectl-sparkops", {"data": {"foo": "bar", "metrics.file": "/proc/no.prom"}})
    assert "demo." in ns.sparkops("status").stdout
    cluster_defaults("dashboard.enabled=false")
    cron_job(ns)
    assert hosts(ns) == []


def test_two_resources_never_get_one_host(space, cron_job, cluster_defaults):
    spaces = [space() for _ in range(3)]
    for ns in spaces:
        ns.apply(unscheduled(example("ray")))
    cluster_defaults("dashboard.enabled=true", "dashboard.auth=none", "dashboard.urlFormat={{$appName}}.one.lab.test")
    assert cron_job(*spaces, code=1).count("already serves demo.one.lab.test/") == 2
    assert sum((hosts(ns) for ns in spaces), []) == ["demo.one.lab.test"]

    for number in range(3):
        runs = [ns.start("expose", "serve", "--host", f"s{number}.one.lab.test", *NOW) for ns in spaces]
        assert sorted(one.wait() for one in runs) == [0, 1, 1]
        assert sum((hosts(ns) for ns in spaces), []).count(f"s{number}.one.lab.test") == 1


def test_runs_side_by_side_lose_no_write(ns):
    ns.apply(unscheduled(example("ray")))
    for number in range(5):
        ns.sparkops("expose", "dashboard", "--host", f"{ns.name}.lab.test", OPEN, *NOW)
        commands = (
            ("unexpose", "dashboard", "--operator=absent"),
            ("expose", "serve", "--host", f"s{number}.{ns.name}.lab.test", *NOW),
            ("setup", "defaults", f"--set=retry.attempts={number + 2}"),
            ("setup", "defaults", f"--set=rateLimiter.burst={number + 50}"),
        )
        runs = [ns.start(*words) for words in commands]
        assert [one.wait() for one in runs] == [0] * 4
        ns.sparkops("expose", *NOW)
        assert hosts(ns) == [f"s{number}.{ns.name}.lab.test"]
        stored = ns.get("configmap/kubectl-sparkops")["data"]
        assert (stored["retry.attempts"], stored["rateLimiter.burst"]) == (str(number + 2), str(number + 50))


def test_no_output_has_a_credential_from_multi_line_text(ns, shared):
    planted = (shared / "faults/exposure/credentials-in-multi-line-text.yaml").read_text()
    ns.kubectl("apply", "-f", "-", stdin=planted)
    for edited in (planted.replace("one", "two"), planted.replace("DUMMY-", "DUMMY-new-")):
        for flags in ((), ("-o", "json"), ("-o", "markdown")):
            shown = ns.sparkops("diff", "-f", "-", *flags, stdin=edited, code=1)
            assert "DUMMY" not in shown.stdout + shown.stderr
    shown = ns.sparkops("diff", "-f", "-", stdin=planted.replace("MODE: one", "MODE: two"), code=1).stdout
    assert "spec.serveConfigV2.applications[chat].runtime_env.env_vars.MODE: one → two" in shown
