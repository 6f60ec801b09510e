"""Runs the manual's commands, in order, on the examples. tests/e2e runs those that need a pod."""

import hashlib
import re
import shutil
import tarfile
from contextlib import ExitStack
from pathlib import Path

import manual
import pytest
import yaml
from cluster import ROOT, example, http_status, run, unscheduled, until
from draining import bare_nodes
from routes import manifest

OPT_IN_TARGET = re.compile("(sparkapplication/report|rayservice/|deployment/)")


def without_waiting(words, ns):
    """No pod starts here, so nothing may wait for one."""
    if words[:2] == ["rollout", "status"]:
        return [*words, "--watch=false"]
    if words[0] == "resume":
        return [*manual.within(ns, words), "--wait=false"]
    mode = "--dry-run" if {"--canary", "--max-surge", "--restore-serve"} & set(words) else "--wait=false"
    waits = words[0] in ("rollout", "expose") and words[1:2] != ["history"]
    return (
        manual.within(ns, words)
        + [mode, "--operator=absent"] * waits
        + ["--preflight=none"] * (words[0] == "rollout" and any(OPT_IN_TARGET.match(word) for word in words))
    )


def in_the_lab(word, ns):
    """The manual's hosts and its Gateway become the lab's."""
    return re.sub(r"\.example\.com$", f".{ns.name}.lab.test", word).replace("infra/public", "default/lab")


def put_a_login_before_every_host(ns):
    """As a platform would have, where the manual says --auth external."""
    ns.kubectl("create", "secret", "generic", "users", "--from-literal=users=nobody:none")
    rule = {"match": f"HostRegexp(`.{ns.name}.lab.test$`)", "priority": 1000, "middlewares": [{"name": "login"}]}
    rule["services"] = [{"name": "noop@internal", "kind": "TraefikService"}]
    login = manifest("traefik.io/v1alpha1", "Middleware", "login", {"basicAuth": {"secret": "users"}})
    ns.apply([login, manifest("traefik.io/v1alpha1", "IngressRoute", "login", {"routes": [rule]})])
    until(lambda: http_status(f"http://any.{ns.name}.lab.test") == 401)


def has_command(page, *first):
    return any(words[: len(first)] == list(first) for words in manual.commands_in(page))


def page_case(page):
    changes_the_cluster = has_command(page, "setup", "defaults") or has_command(page, "drain")
    return pytest.param(page, id=page.stem, marks=[pytest.mark.alone] * changes_the_cluster)


@pytest.mark.parametrize("page", [page_case(page) for page in manual.PAGES if manual.commands_in(page)])
def test_the_documented_commands_work(ns, request, tmp_path, page):
    if request.node.get_closest_marker("alone"):
        request.getfixturevalue("cluster_defaults")(f"allow.podsIn={ns.name}")
    if has_command(page, "drain"):
        stack = ExitStack()
        request.addfinalizer(stack.close)
        stack.enter_context(bare_nodes("node-1", "node-2"))
    files = {name: unscheduled(example(name)) for name in ("connect", "ray", "apache")}
    for application in files["apache"][2:]:
        application["spec"]["sparkConf"]["spark.kubernetes.scheduler.name"] = "nobody"
    if page.stem == "kinds":
        more = {name: unscheduled(example(name)) for name in ("kubeflow", "rayservice", "rayjob", "deployment")}
        files |= more
        for objects in more.values():
            ns.apply(objects)
    for name, objects in files.items():
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump_all(objects))
    ns.apply(files["connect"] + files["ray"])
    ns.sparkops("rollout", "--all", "--wait=false", "--operator=absent")

    commands = [[in_the_lab(word, ns) for word in words] for words in manual.commands_in(page)]
    if any("external" in words for words in commands):
        put_a_login_before_every_host(ns)
    for words in commands:
        if manual.needs_a_pod(words):
            assert manual.target_of(words) in manual.RUNNING
        elif words[:2] == ["setup", "defaults"]:  # With -n, they would be the namespace's.
            run("kubectl", "sparkops", *words)
        else:
            ns.sparkops(*without_waiting(words, ns), cwd=tmp_path)


def test_the_pull_request_job_comments_on_a_change_and_fails_on_a_bad_file(ns, tmp_path):
    workflow = (ROOT / "deploy/github/pull-request.yml").read_text()
    run("actionlint", "-", stdin=workflow)
    scripts = {step["name"]: step["run"] for step in yaml.safe_load(workflow)["jobs"]["diff"]["steps"][1:]}
    objects = unscheduled(example("connect"))
    ns.apply(objects)
    ns.sparkops("rollout", "--wait=false", "--operator=absent")
    config = yaml.safe_load(run("kubectl", "config", "view", "--raw", "--flatten").stdout)
    config["contexts"][0]["context"]["namespace"] = ns.name
    config["users"][0]["user"]["as"] = ns.user_for("diff").removeprefix("--as=")
    archive, manifest = tmp_path / "release.tar.gz", tmp_path / "manifests/connect.yaml"
    with tarfile.open(archive, "w:gz", compresslevel=1) as release:
        release.add(Path(shutil.which("kubectl-sparkops")).resolve(), "kubectl-sparkops")
    env = {"RUNNER_TEMP": str(tmp_path), "URL": archive.as_uri(), "KUBECONFIG_TEXT": yaml.safe_dump(config)}
    env["SHA256"] = hashlib.sha256(archive.read_bytes()).hexdigest()
    run("bash", "-ec", scripts["Install"], env=env | {"SHA256": "0" * 64}, code=1, says="did NOT match")
    run("bash", "-ec", scripts["Install"], env=env)

    manifest.parent.mkdir()
    manifest.write_text(yaml.safe_dump_all(objects).replace("spark:a", "spark:b"))
    run("bash", "-ec", scripts["Diff"], env=env, cwd=tmp_path)
    assert "lab.test/spark:b" in (tmp_path / "comment.md").read_text()
    manifest.write_text(manifest.read_text().replace("instances:", "instanses:"))
    assert "did you mean instances" in run("bash", "-ec", scripts["Diff"], env=env, cwd=tmp_path, code=1).stderr


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "hack/lab/README.md"]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert anchor in ["", *anchors], f"{page.name}: {file}#{anchor}"


def test_no_test_that_the_readme_cites_is_left_out_of_ci():
    cited = re.findall(r"\]\((tests/[^)]*)\)", (ROOT / "README.md").read_text())
    assert cited
    for file in cited:
        assert re.match("tests/(unit|integration|e2e|upgrade|nodes)/", file), file
        assert "pytest.mark.slow" not in (ROOT / file).read_text(), file
