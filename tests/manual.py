"""The commands in the manual's sh blocks."""

import os
import re
import shlex

from cluster import LAB, ROOT, until

# tests/e2e runs the tutorial whole. The reference's examples follow no order, and a unit test parses them.
PAGES = [
    ROOT / "README.md",
    *sorted(page for page in ROOT.glob("docs/*.md") if page.stem not in ("tutorial", "commands")),
]
# For each of these, an end-to-end test calls run_commands_for.
RUNNING = ("sparkconnect/demo", "raycluster/demo", "rayjob/train", "deployment/lake")
ETL = "from pyspark.sql import SparkSession; print(SparkSession.builder.getOrCreate().range(3).count())"


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    return [words[2:] for words in lines if words[:2] == ["kubectl", "sparkops"]]


def needs_a_pod(words):
    return words[0] in ("activity", "forward", "logs") or "--probe" in words


def target_of(words):
    return next((word for word in words if "/" in word), RUNNING[0])


def within(ns, words):
    """Other tests' namespaces are no part of -A."""
    return words + ["--namespaces", ns.name] * ("-A" in words and words[0] != "setup")


def run_commands_for(ns, target, folder=None):
    """Each command that needs that resource's pods must print something, and exit 0."""
    commands = [words for page in PAGES for words in commands_in(page) if needs_a_pod(words)]
    commands = [within(ns, words) for words in commands if target_of(words) == target]
    assert commands
    if folder:
        (folder / "etl.py").write_text(ETL)
    for words in commands:
        if (words[0] == "forward" and "--" not in words) or "-f" in words:
            run_until_it_works(ns, words)
        else:
            clients = {"PATH": f"{LAB}/spark/bin:{os.environ['PATH']}"}
            assert ns.sparkops(*words, cwd=folder, env=clients).stdout, words


def run_until_it_works(ns, words):
    with ns.running(*words) as command:
        until(lambda: command.out() and (words[0] == "logs" or "forwarding to" in command.err()), 30)
