"""Applies resources as `kubectl apply` would, and asks the plugin about files of them."""

import json
import subprocess
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from api import METADATA_ONLY, Api, Refused
from edits import Json, changed, merge_patch

LABEL = "lab.test/sweep"
NAMESPACES = {"ray.io": "ray18", "sparkoperator.k8s.io": "sparkdry", "apps": "ray18"}


def collection_of(resource: Json) -> str:
    namespace = NAMESPACES[resource["apiVersion"].split("/")[0]]
    return f"/apis/{resource['apiVersion']}/namespaces/{namespace}/{resource['kind'].lower()}s"


def plugin(resources: list[Json], *words: str) -> dict[str, Json]:
    """Its items, by name."""
    command = ["kubectl-sparkops", *words, "-f", "-", "--qps=0", "-o", "json"]
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": resources})
    done = subprocess.run(command, input=listed, capture_output=True, text=True, check=False)
    if not done.stdout.strip():
        raise SystemExit(f"{' '.join(command)} gave no answer: {done.stderr[-2000:]}")
    return {item["name"]: item for item in json.loads(done.stdout)["items"]}


def spec_changes(item: Json) -> list[Json]:
    own = [step for step in item.get("steps", []) if (step["kind"], step["name"]) == (item["kind"], item["name"])]
    return [change for step in own for change in step["changes"] or [{"field": "spec"}]]


def await_quiet(look: Callable[[], object], quiet: float, longest: float = 180) -> None:
    """A controller gives no sign that it has decided to do nothing, so only time tells."""
    last, since, start = look(), time.monotonic(), time.monotonic()
    while time.monotonic() - since < quiet and time.monotonic() - start < longest:
        time.sleep(1)
        if (now := look()) != last:
            last, since = now, time.monotonic()


class Applier:
    """Makes resources under fresh names, and removes them when it is closed."""

    def __init__(self, api: Api) -> None:
        self.api, self.run = api, f"s{uuid.uuid4().hex[:5]}"
        self.collections: set[str] = set()

    def named(self, resource: Json, number: int) -> Json:
        namespace = NAMESPACES[resource["apiVersion"].split("/")[0]]
        own = {"metadata name": f"{self.run}-{number}", "metadata namespace": namespace}
        return changed(resource, {**own, f"metadata labels {LABEL}": self.run})

    def create(self, resource: Json) -> bool:
        """False where the API server turns it down."""
        self.collections.add(collection_of(resource))
        try:
            self.api.call("POST", collection_of(resource), resource, fieldManager="kubectl-client-side-apply")
        except Refused:
            return False
        return True

    def add_account(self, namespace: str, name: str) -> None:
        self.collections.add(accounts := f"/api/v1/namespaces/{namespace}/serviceaccounts")
        with suppress(Refused):
            self.api.call("POST", accounts, {"metadata": {"name": name, "labels": {LABEL: self.run}}})

    def change(self, before: Json, after: Json) -> bool:
        path = f"{collection_of(after)}/{after['metadata']['name']}"
        options = {"sends": "application/merge-patch+json", "fieldManager": "kubectl-client-side-apply"}
        try:
            self.api.call("PATCH", path, merge_patch(before, after), **options)
        except Refused:
            return False
        return True

    def stored(self, collection: str) -> dict[str, Json]:
        return {item["metadata"]["name"]: item for item in self.api.items(collection, f"{LABEL}={self.run}")}

    def pods(self) -> set[str]:
        found = (self.api.items(f"/api/v1/namespaces/{one}/pods", "", METADATA_ONLY) for one in {*NAMESPACES.values()})
        return {pod["metadata"]["name"] for pods in found for pod in pods if "deletionTimestamp" not in pod["metadata"]}

    def close(self) -> None:
        for collection in self.collections:
            self.api.call("DELETE", collection, labelSelector=f"{LABEL}={self.run}", accepts=METADATA_ONLY)
        await_quiet(self.pods, 2)
