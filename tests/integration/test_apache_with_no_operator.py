import os
from pathlib import Path

import pytest
import yaml
from cluster import ROOT, example, until

SAMPLES = Path(os.environ.get("SPARKOPS_SHARED", ROOT.parent / "shared"), "samples/apache")
APP = "sparkapplications.spark.apache.org/job"


def job(**spec):
    account, binding, _, application = example("apache")
    application["spec"].update(spec, driverSpec={"podTemplateSpec": {"spec": {"schedulerName": "nobody"}}})
    return [account, binding, application]


def step(ns):
    """One reconcile, whose exit code depends on where the application stands."""
    ns.sparkops("rollout", "--all", "--wait=false", "--operator=absent", code=None)
    return [item["status"] for item in ns.get("sparkapplications.spark.apache.org")["items"]]


def test_the_driver_comes_with_the_specs_own_routes(ns):
    def entry(name, **more):
        return [{"serviceMetadata": {"name": name}, "serviceSpec": {"ports": [{"port": 4040}]}, **more}]

    parent = {"parentRefs": [{"name": "lab", "namespace": "default"}], "hostnames": [f"{ns.name}.lab.test"]}
    ns.apply(
        job(
            driverServiceIngressList=entry("by-ingress", ingressSpec={"ingressClassName": "nobody"}),
            driverHttpRouteList=entry("by-gateway", httpRouteSpec=parent),
        )
    )
    assert step(ns)[0]["currentState"]["currentStateSummary"] == "DriverRequested"
    assert ns.names("services") == ["by-gateway", "by-ingress", "job-0-driver-svc"]
    assert ns.names("ingresses,httproutes") == []
    ns.kubectl("annotate", APP, "kubectl-sparkops/ui.auth=none")
    step(ns)
    assert ns.names("ingresses,httproutes") == ["by-gateway", "by-ingress"]
    assert "finalizers" not in ns.get(APP)["metadata"]
    ns.assert_writes_nothing("rollout", "--wait=false")
    ns.kubectl("annotate", APP, "kubectl-sparkops/ui.auth-")
    step(ns)
    assert ns.names("ingresses,httproutes") == []


def test_a_driver_that_never_starts_is_tried_again_by_its_policy_and_then_expires(ns):
    restarts = {"restartPolicy": "OnInfrastructureFailure", "maxRestartAttempts": 1, "restartBackoffMillis": 0}
    timeouts = {"driverStartTimeoutMillis": 1000}
    ns.apply(job(applicationTolerations={"restartConfig": restarts, "applicationTimeoutConfig": timeouts}))
    until(lambda: step(ns)[0]["currentState"]["currentStateSummary"] == "ResourceReleased", 30)
    assert ns.get(APP)["status"]["currentAttemptSummary"]["attemptInfo"]["id"] == 1
    assert ns.pods() == []

    ns.patch(APP, {"spec": {"applicationTolerations": {"ttlAfterStopMillis": 0}}})
    until(lambda: step(ns) == [], 10)


@pytest.mark.skipif(not SAMPLES.exists() and "CI" not in os.environ, reason=f"{SAMPLES} is missing")
def test_apaches_own_samples_render(ns):
    samples = sorted(SAMPLES.glob("*.yaml"))
    assert samples
    for sample in samples:
        if "kind: SparkApplication" in sample.read_text():
            rendered = yaml.safe_load_all(ns.sparkops("render", "-f", sample).stdout)
            assert "Pod" in [item["kind"] for item in rendered]
