"""Runs the commands in the manual's sh blocks, in order, on the examples."""

import hashlib
import re
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from cluster import ROOT, example, run, unscheduled, until

OPT_IN_TARGET = re.compile("(sparkapplication/report|rayservice/|deployment/)")


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    return [words[2:] for words in lines if words[:2] == ["kubectl", "sparkops"]]


def without_waiting(words, ns):
    """No pod starts here, so nothing may wait for one."""
    if words[:2] == ["rollout", "status"]:
        return [*words, "--watch=false"]
    mode = "--dry-run" if {"--canary", "--max-surge", "--restore-serve"} & set(words) else "--wait=false"
    waits = words[0] in ("rollout", "expose") and words[1:2] != ["history"]
    return (
        words
        + [mode, "--operator=absent"] * waits
        + ["--preflight=none"] * (words[0] == "rollout" and any(OPT_IN_TARGET.match(word) for word in words))
        + ["--namespaces", ns.name] * ("-A" in words and words[0] != "setup")
    )


def runs_until_stopped(words):
    return (words[0] == "forward" and "--" not in words) or (words[0] == "logs" and "-f" in words)


@pytest.mark.parametrize(
    "page",
    [
        "README",
        "drift",
        "exposing",
        "connecting",
        "inspecting",
        "rollouts",
        "busy",
        "apache",
        "kinds",
        "fleet",
        "pipeline",
        "troubleshooting",
        "rights",
    ],
)
def test_the_documented_commands_work(ns, shared, cluster_defaults, tmp_path, page):
    cluster_defaults(f"allow.podsIn={ns.name}")
    files = {name: unscheduled(example(name)) for name in ("connect", "ray", "apache")}
    for application in files["apache"][2:]:
        application["spec"]["sparkConf"]["spark.kubernetes.scheduler.name"] = "nobody"
    if page == "kinds":
        more = {name: unscheduled(example(name)) for name in ("kubeflow", "rayservice", "rayjob", "deployment")}
        files |= more
        for objects in more.values():
            ns.apply(objects)
    for name, objects in files.items():
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump_all(objects))
    (tmp_path / "etl.py").write_text("import os; assert os.environ['SPARK_REMOTE'].startswith('sc://localhost:')")
    ns.apply(files["connect"] + files["ray"])
    ns.sparkops("rollout", "--all", "--wait=false", "--operator=absent")

    commands = commands_in("README.md" if page == "README" else f"docs/{page}.md")
    assert commands
    for words in commands:
        if runs_until_stopped(words):
            with ns.running(*words) as command:
                until(lambda command=command: re.search("forwarding to|waiting for", command.err()), 20)
            continue
        if words[:2] == ["setup", "defaults"]:  # With -n, they would be the namespace's.
            run("kubectl", "sparkops", *words)
            continue
        done = ns.sparkops(*without_waiting(words, ns), cwd=tmp_path, code=None)
        if words[0] == "logs":
            assert "has no such pod with a log" in done.stderr, words
            continue
        # With no pod to lead to, no call can prove a login, and so nothing is opened.
        if done.returncode == 1 and all(
            "its login is not proven" in line for line in re.findall("error:.*", done.stderr) or [""]
        ):
            continue
        reports_findings = words[0] in ("diff", "doctor") or "--probe" in words
        assert done.returncode in ((0, 1) if reports_findings else (0,)) and "error:" not in done.stderr, words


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
    run("bash", "-ec", scripts["Install"], env=env | {"SHA256": "0" * 64}, code=1)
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
