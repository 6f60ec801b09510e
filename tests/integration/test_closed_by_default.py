"""No route without a login or consent, with a real API server and Traefik."""

import json

import yaml
from cluster import ROOT, example, run, unscheduled
from routes import DASHBOARDS, NOW, OPEN, hosts

AUTH_URL = "nginx.ingress.kubernetes.io/auth-url"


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
    assert ns.findings(about="the next run that writes deletes ingress/demo-sparkops-ui", code=1)

    cluster_defaults("ui.auth=none")
    ns.sparkops("rollout", *NOW)
    assert hosts(ns) == [f"{ns.name}.lab.test"]
    cluster_defaults("ui.auth=")
    ns.patch("sparkconnect/demo", {"spec": {"server": {"template": {"spec": {"serviceAccountName": "missing"}}}}})
    assert "does not exist" in ns.sparkops("rollout", *NOW, code=1).stderr
    assert hosts(ns) == []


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
    cluster_defaults(*DASHBOARDS, "dashboard.auth=none", f"dashboard.annotations={{{AUTH_URL}: sso}}")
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


def test_no_output_has_a_credential_from_multi_line_text(ns):
    planted = (ROOT / "tests/kinds/credentials-in-multi-line-text.yaml").read_text()
    ns.kubectl("apply", "-f", "-", stdin=planted)
    for edited in (planted.replace("one", "two"), planted.replace("DUMMY-", "DUMMY-new-")):
        for flags in ((), ("-o", "json"), ("-o", "markdown")):
            shown = ns.sparkops("diff", "-f", "-", *flags, stdin=edited, code=1)
            assert "DUMMY" not in shown.stdout + shown.stderr
    shown = ns.sparkops("diff", "-f", "-", stdin=planted.replace("MODE: one", "MODE: two"), code=1).stdout
    assert "spec.serveConfigV2.applications[chat].runtime_env.env_vars.MODE: one → two" in shown
