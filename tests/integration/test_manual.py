"""Runs the commands in the manual's sh blocks, in order, on the examples."""

import re
import shlex

import pytest
import yaml
from cluster import ROOT, example, unscheduled, until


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
        "fleet",
        "gitops",
        "rights",
    ],
)
def test_the_documented_commands_work(ns, shared, tmp_path, page):
    files = {name: unscheduled(example(name)) for name in ("connect", "ray", "apache")}
    for application in files["apache"][2:]:
        application["spec"]["sparkConf"]["spark.kubernetes.scheduler.name"] = "nobody"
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
        done = ns.sparkops(*without_waiting(words, ns), cwd=tmp_path, code=None)
        if words[0] == "logs":
            assert "has no such pod with a log" in done.stderr, words
            continue
        reports_findings = words[0] in ("diff", "doctor") or "--probe" in words
        assert done.returncode in ((0, 1) if reports_findings else (0,)) and "error:" not in done.stderr, words
