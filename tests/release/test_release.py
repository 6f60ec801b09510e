"""The archive that hack/release.sh wrote, installed as users install it. Run by hack/test-release.sh."""

import subprocess

import pytest
import yaml
from cluster import LAB, ROOT, example, http_status, run, unscheduled, until

DIST = ROOT / "dist"


def archive():
    (path,) = DIST.glob("*_linux_amd64.tar.gz")
    return path


def test_krew_installs_it_and_it_runs_outside_the_checkout(ns, tmp_path):
    ns.apply(unscheduled(example("connect")))
    env = {
        "KREW_ROOT": str(tmp_path),
        "KREW_NO_UPGRADE_CHECK": "1",
        "PATH": f"{tmp_path}/bin:{LAB}/k8s/bin:{LAB}/krew:/usr/bin",
    }
    run("git", "init", "-q", tmp_path / "index/default")
    run("krew", "install", "--manifest", DIST / "sparkops.yaml", "--archive", archive(), env=env)
    assert "create pod/demo-server" in ns.sparkops("diff", code=1, env=env, cwd="/").stdout
    assert "create pod" in ns.sparkops("diff", "--server", "https://api.lab.test:6443", code=1, env=env, cwd="/").stdout
    ns.sparkops("setup", "completion", env=env)
    assert run("kubectl", "__complete", "sparkops", "doc", env=env).stdout.startswith("doctor")


def test_the_check_of_krews_index_installs_it_for_every_platform():
    platforms = yaml.safe_load((DIST / "sparkops.yaml").read_text())["spec"]["platforms"]
    assert len(platforms) == 5
    with subprocess.Popen(["/usr/bin/python3", "-m", "http.server", "-b", "127.0.0.1", "-d", DIST, "8901"]) as server:
        try:
            until(lambda: run("curl", "-sfI", platforms[0]["uri"], code=None).returncode == 0)
            path = {"PATH": f"{LAB}/k8s/bin:{LAB}/krew:/usr/bin"}
            run("validate-krew-manifest", "-manifest", DIST / "sparkops.yaml", env=path)
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("words", "env", "cause"),
    [
        (["amd64"], {}, "is not a platform"),
        ([], {"RELEASE_URL": "https://example.com/v1", "HOMEPAGE": ""}, "set HOMEPAGE"),
        ([], {"RELEASE_URL": "https://example.com/a|b/releases/download/v1"}, "not a plain http or https URL"),
    ],
)
def test_a_release_that_could_not_be_published_is_not_begun(words, env, cause):
    assert cause in run(ROOT / "hack/release.sh", *words, env=env, code=2).stderr
    assert archive().exists()


def test_it_works_with_more_open_files_than_select_takes(ns):
    crowd = 'ulimit -n 4096; for n in {3..1100}; do eval "exec $n</dev/null"; done'
    run("bash", "-ec", f"{crowd}; kubectl-sparkops status -n {ns.name} --request-timeout 5s --retry-attempts 1")


def test_a_fresh_clone_builds_and_installs(tmp_path):
    run("git", "clone", "-q", f"file://{ROOT}", tmp_path / "clone")
    # Unoptimised, which takes a third of the time.
    run("cmake", "-S", ".", "-B", "build", "-DCMAKE_BUILD_TYPE=None", cwd=tmp_path / "clone")
    run("cmake", "--build", "build", "-j2", cwd=tmp_path / "clone", timeout=1200)
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix", cwd=tmp_path / "clone")
    env = {"PATH": f"{tmp_path}/prefix/bin:{LAB}/k8s/bin"}
    assert run("kubectl", "sparkops", "version", env=env).stdout.startswith("kubectl-sparkops v")
    assert run("kubectl", "__complete", "sparkops", "doc", env=env).stdout.startswith("doctor")


def import_image():
    """As a registry would deliver it to the node."""
    node = run("pgrep", "-P", (LAB / "run/pid").read_text().strip()).stdout.strip()
    run("nsenter", "--target", node, "--mount", "ctr", "-n", "k8s.io", "images", "import", LAB / "sparkops-image.tar")


def test_with_the_chart_a_new_cluster_gets_an_address_by_itself(space, tmp_path):
    ns = space("ray18")
    import_image()
    (tmp_path / "values.yaml").write_text("""
defaults:
  dashboard: {enabled: true, auth: none, urlFormat: "{{$appName}}-{{$appNamespace}}.lab.test"}
  general: {namespaces: ray18-0}
cronJob: {enabled: true, schedule: "* * * * *", image: "lab.test/sparkops:a"}""")
    run("helm", "install", "fleet", ROOT / "deploy/chart", "-n", "default", "-f", tmp_path / "values.yaml")
    try:
        ns.apply(example("ray"))
        until(lambda: http_status("http://demo-ray18-0.lab.test/api/version") == 200, 150)
    finally:
        run("helm", "uninstall", "fleet", "-n", "default")
        run("kubectl", "delete", "configmap", "kubectl-sparkops", "-n", "kube-public")


def test_the_charts_image_knows_time_zones_and_stops_and_starts_an_idle_cluster(space, tmp_path):
    def run_job(name):
        run("kubectl", "create", "job", name, f"--from=cronjob/night-{name}", "-n", "default")
        run("kubectl", "wait", f"job/{name}", "--for=condition=Complete", "--timeout=300s", "-n", "default")
        return run("kubectl", "logs", f"job/{name}", "-n", "default").stdout

    ns = space("ray18")
    import_image()
    ns.apply(example("ray"))
    ns.sparkops("rollout", "status")
    closed = run("date", "-d", "3 days", "+%a 02:00-03:00 Europe/Berlin").stdout.strip()
    (tmp_path / "values.yaml").write_text(f"""
defaults: {{general: {{namespaces: ray18-0}}, reconciler: {{window: "{closed}"}}}}
cronJob: {{image: "lab.test/sparkops:a"}}
suspend: {{enabled: true, idleFor: 1s, schedule: "0 0 29 2 *"}}
resume: {{enabled: true, schedule: "0 0 29 2 *"}}
recycle: {{enabled: true, olderThan: 1s, schedule: "0 0 29 2 *"}}""")
    run("helm", "install", "night", ROOT / "deploy/chart", "-n", "default", "-f", tmp_path / "values.yaml")
    try:
        assert "Deferred" in run_job("recycle")
        assert "Suspended" in run_job("suspend") and ns.pods() == []
        assert "Resumed" in run_job("resume") and ns.report("status")[0]["state"] == "Serving"
    finally:
        run("helm", "uninstall", "night", "-n", "default")
        run("kubectl", "delete", "jobs", "--all", "-n", "default")
        run("kubectl", "delete", "configmap", "kubectl-sparkops", "-n", "kube-public")
