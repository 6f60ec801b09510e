"""The sweep's truth: whether the pod that an operator made next differs from the one before.

It shares nothing with the plugin, and knows only what is particular to one pod or has no meaning.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from edits import Json

IDLE_LABELS = {
    "ray.io/worker-group-replica-index",
    "ray.io/worker-group-replica-name",
    "ray.io/replica-host-index",
    "spark-version",
}
# KubeRay's hash of the whole spec, which it notes on the head and which changes nothing that runs.
IDLE_ANNOTATIONS = ("kubectl-sparkops/", "ray.io/upgrade-strategy-recreate-hash")


def spark_arguments(words: list[str], own_labels: set[str]) -> Json:
    """Kubeflow writes the settings in no fixed order, and Spark takes the last of each name."""
    settings, others = {}, []
    rest = iter(words)
    for word in rest:
        if word == "--conf":
            key, _, value = next(rest).partition("=")
            settings[key] = value
        else:
            others.append(word)
    copied = {f"spark.kubernetes.{role}.label.{key}" for role in ("driver", "executor") for key in own_labels}
    return {"conf": {key: value for key, value in settings.items() if key not in copied}, "others": others}


def essence(pod: Json, own_labels: set[str]) -> Json:
    """`own_labels` are the keys of the resource's own labels."""
    spec = json.loads(re.sub(r"kube-api-access-\w{5}", "kube-api-access", json.dumps(pod["spec"])))
    spec.get("volumes", []).sort(key=lambda volume: volume["name"])
    for container in spec["containers"] + spec.get("initContainers", []):
        container.get("volumeMounts", []).sort(key=lambda mount: mount["mountPath"])
        if container["name"] == "spark-kubernetes-driver":
            container["args"] = spark_arguments(container["args"], own_labels)
    labels, annotations = (pod["metadata"].get(key, {}) for key in ("labels", "annotations"))
    return {
        "spec": spec,
        "labels": {key: value for key, value in labels.items() if key not in IDLE_LABELS},
        "annotations": {key: value for key, value in annotations.items() if not key.startswith(IDLE_ANNOTATIONS)},
    }


def differences(old: Any, new: Any, at: str = "") -> Iterator[str]:
    """The paths at which two values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), f"{at}.{key}" if at else key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, item in enumerate(old):
            name = item.get("name", index) if isinstance(item, dict) else index
            yield from differences(item, new[index], f"{at}[{name}]")
    elif old != new:
        yield at


def changed_groups(old: dict[str, Json], new: dict[str, Json]) -> dict[str, list[str]]:
    """Takes an essence for each group. A group that had no pod, or has none now, has no stale pod."""
    found = {group: list(differences(old[group], new[group])) for group in old if group in new}
    return {group: paths for group, paths in found.items() if paths}
