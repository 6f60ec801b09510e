"""Applies every sample that KubeRay and Kubeflow's operator ship, in several spellings of the same values, and asks
`diff -f` about each in every spelling.

It runs in the lab, with operators in ray18 and sparkdry. `hack/sweep.sh samples` sets that up. Exits 1 where one is not
in sync.
"""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import yaml
from api import Api
from edits import Json
from files import Applier, await_quiet, plugin, spec_changes

BATCH_SIZE = 16
KINDS = ("RayCluster", "RayService", "RayJob", "SparkConnect", "SparkApplication", "ScheduledSparkApplication")
FOLDERS = {"ray-1.8.0": "config/samples", "spark-2.6.1": "examples"}


def samples() -> Iterator[tuple[str, Json]]:
    for operator, folder in FOLDERS.items():
        source = (Path(os.environ.get("LAB", "")) / "operators" / operator / "crds").resolve().parents[2]
        for path in sorted((source / folder).rglob("*.y*ml")):
            # One has placeholders that are no YAML.
            for document in yaml.safe_load_all(re.sub(r"\{IMAGE_\w+\}/", "", path.read_text())):
                if document and document.get("kind") in KINDS and "name" in document["metadata"]:
                    yield f"{path.name}: {document['kind']}", document


def other_quantity(amount: object) -> object:
    if match := re.fullmatch(r"(\d+)(|m|Gi|G)", str(amount)):
        number = int(match[1])
        return {"": f"{number}000m", "m": str(number / 1000), "Gi": f"{number * 1024}Mi", "G": f"{number}000M"}[
            match[2]
        ]
    return amount


def with_other_quantities(key: str, value: Json) -> Json:
    return {name: other_quantity(amount) for name, amount in value.items()} if key in ("limits", "requests") else value


def with_numbers(key: str, value: Json) -> Json:
    is_amounts = key in ("limits", "requests")
    return {name: int(one) if is_amounts and str(one).isdigit() else one for name, one in value.items()}


def with_zeros(key: str, value: Json) -> Json:
    """As a chart writes the values that nobody has set."""
    zeros: Json = {}
    if "containers" in value:
        zeros = {"hostNetwork": False, "nodeSelector": {}, "tolerations": [], "priorityClassName": ""}
    elif key in ("containers", "initContainers"):
        zeros = {"tty": False, "env": [], "workingDir": ""}
    elif key == "volumeMounts":
        zeros = {"readOnly": False, "subPath": ""}
    elif "rayClusterSpec" in value:
        zeros = {"jobId": "", "shutdownAfterJobFinishes": False, "suspend": False, "entrypointResources": ""}
    elif "rayClusterConfig" in value:
        zeros = {"excludeHeadPodFromServeSvc": False}
    elif "mainApplicationFile" in value:
        zeros = {"arguments": [], "hadoopConf": {}}
    return {**zeros, **value}


SPELLINGS: list[Callable[[str, Json], Json]] = [lambda _, value: value, with_other_quantities, with_numbers, with_zeros]


def respelt(value: Any, spell: Callable[[str, Json], Json], key: str = "") -> Any:
    if isinstance(value, dict):
        return spell(key, {name: respelt(child, spell, name) for name, child in value.items()})
    return [respelt(item, spell, key) for item in value] if isinstance(value, list) else value


def sweep(batch: list[tuple[str, Json]], applier: Applier, counts: Counter[str]) -> None:
    applied = {}
    for number, ((title, sample), spell) in enumerate((one, spell) for one in batch for spell in SPELLINGS):
        named = applier.named(sample, number)
        # Several copies run at once.
        for service in (named["spec"].get("headGroupSpec", {}).get("headService"), named["spec"].get("serveService")):
            if service and "name" in service.get("metadata", {}):
                service["metadata"]["name"] += f"-{applier.run}-{number}"
        for account in re.findall(r"'serviceAccount(?:Name)?': '(.+?)'", str(named)):
            applier.add_account(named["metadata"]["namespace"], account)
        if applier.create(respelt(named, spell)):
            applied[named["metadata"]["name"]] = title, named
        else:
            counts["refused by the API server"] += 1
    counts["applied"] += len(applied)
    await_quiet(applier.pods, 6)
    unmade = set()
    for spell in SPELLINGS:
        said = plugin([respelt(named, spell) for _, named in applied.values()], "diff")
        for name, (title, _) in applied.items():
            item = said[name]
            outcome = f"in sync, {item['verdict']}" if item.get("inSync") else "not in sync"
            # Such as for a feature gate that is off. A missing server is a true difference.
            if [(step["kind"], step["action"]) for step in item.get("steps", [])] == [("Pod", "create")]:
                outcome = "the operator made no pod"
            counts[outcome] += 1
            if outcome == "the operator made no pod":
                unmade.add(title)
            elif outcome != "in sync, same":
                why = item.get("error") or spec_changes(item) or item["steps"] or item["heldBack"] or item["unknown"]
                print(f"{outcome}: {title}, as {spell.__name__}: {str(why)[:400]}", flush=True)
    for title in sorted(unmade):
        print(f"the operator made no pod: {title}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", metavar="SUBSTRING", help="only samples so named; repeatable")
    parser.add_argument("--list", action="store_true", help="name the samples, and run none")
    options = parser.parse_args()
    chosen = [sample for sample in samples() if any(part in sample[0] for part in options.only or [""])]
    if options.list:
        print("\n".join(title for title, _ in chosen))
        return 0
    api, counts = Api(), Counter({"samples": len(chosen)})
    for first in range(0, len(chosen), BATCH_SIZE):
        with closing(Applier(api)) as applier:
            sweep(chosen[first : first + BATCH_SIZE], applier, counts)
    for what, count in counts.items():
        print(f"{what}: {count}")
    return 1 if counts["not in sync"] or not counts["applied"] else 0


if __name__ == "__main__":
    sys.exit(main())
