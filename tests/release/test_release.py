"""The archive that hack/release.sh wrote, installed as users install it. Run by hack/test-release.sh."""

import tarfile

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


def test_a_fresh_clone_builds_and_installs(tmp_path):
    run("git", "clone", "-q", f"file://{ROOT}", tmp_path / "clone")
    # Unoptimised, which takes a third of the time.
    run("cmake", "-S", ".", "-B", "build", "-DCMAKE_BUILD_TYPE=None", cwd=tmp_path / "clone")
    run("cmake", "--build", "build", "-j2", cwd=tmp_path / "clone", timeout=1200)
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix", cwd=tmp_path / "clone")
    env = {"PATH": f"{tmp_path}/prefix/bin:{LAB}/k8s/bin"}
    assert run("kubectl", "sparkops", "version", env=env).stdout.startswith("kubectl-sparkops v")
    assert run("kubectl", "__complete", "sparkops", "doc", env=env).stdout.startswith("doctor")


def import_image(folder):
    """What deploy/Dockerfile describes, made as the lab makes its images."""
    with tarfile.open(archive()) as release:
        release.extractall(folder / "root")
    script = """
        tar -C root -cf layer.tar . && digest=sha256:$(sha256sum <layer.tar | cut -d' ' -f1)
        jq -n --arg d $digest '{architecture: "amd64", os: "linux",
          config: {Entrypoint: ["/kubectl-sparkops"], User: "65532:65532"},
          rootfs: {type: "layers", diff_ids: [$d]}}' >config.json
        echo '[{"Config": "config.json", "RepoTags": ["lab.test/sparkops:a"], "Layers": ["layer.tar"]}]' >manifest.json
        tar -c manifest.json config.json layer.tar |
          nsenter --target "$(pgrep -P "$(cat "$LAB/run/pid")")" --mount ctr -n k8s.io images import -"""
    run("sh", "-ec", script, cwd=folder)


def test_with_the_chart_a_new_cluster_gets_an_address_by_itself(space, tmp_path):
    ns = space("ray18")
    import_image(tmp_path)
    (tmp_path / "values.yaml").write_text("""
defaults:
  dashboard: {enabled: true, urlFormat: "{{$appName}}-{{$appNamespace}}.lab.test"}
  general: {namespaces: ray18}
cronJob: {enabled: true, schedule: "* * * * *", image: "lab.test/sparkops:a"}""")
    run("helm", "install", "fleet", ROOT / "deploy/chart", "-n", "default", "-f", tmp_path / "values.yaml")
    try:
        ns.apply(example("ray"))
        until(lambda: http_status("http://demo-ray18.lab.test/api/version") == 200, 150)
    finally:
        run("helm", "uninstall", "fleet", "-n", "default")
        run("kubectl", "delete", "configmap", "kubectl-sparkops", "-n", "kube-public")
