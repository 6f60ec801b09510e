"""Takes a batch of the sweep's cases through the lab: create, stamp, edit, ask the plugin, and learn the truth."""

import json
import subprocess
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable

from api import METADATA_ONLY, Api, Refused
from cases import Case, Pods, Said, Way
from edits import Json, changed, json_patch, merge_patch
from truth import changed_groups, essence

READER = "sweep-reader"
STAMP = "kubectl-sparkops/revision"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
BATCH_LABEL, PODS_LABEL = "lab.test/sweep", "lab.test/pods"
ROLLOUT = ("--wait=false", "--preflight=none", "--force", "--timeout=60s")
# KubeRay waits 30 s for a pod that was deleted before it saw it.
PATIENCE = 40


def group_of(pod: Json) -> str:
    labels = pod["metadata"]["labels"]
    group: str = labels.get("ray.io/group", "server")
    return "head" if labels.get("ray.io/node-type") == "head" else group


def is_stamped(pod: Json) -> bool:
    return STAMP in pod["metadata"].get("annotations", {})


def has_its_pods(resource: Json, pods: list[Json]) -> bool:
    found = Counter(group_of(pod) for pod in pods)
    if resource["kind"] == "SparkConnect":
        return found["server"] == 1
    # With the autoscaler, KubeRay leaves the choice of workers to remove to it.
    may_exceed = resource["spec"].get("enableInTreeAutoscaling", False)
    spare = [
        found[group["groupName"]] - max(group["replicas"], group["minReplicas"])
        for group in resource["spec"]["workerGroupSpecs"]
    ]
    return found["head"] == 1 and all(count == 0 or (count > 0 and may_exceed) for count in spare)


class Batch:
    """Cases of one site, each with a fresh resource."""

    def __init__(self, api: Api, cases: list[Case]) -> None:
        self.api, self.cases, self.site = api, cases, cases[0].site
        self.name = uuid.uuid4().hex[:6]
        self.core = f"/api/v1/namespaces/{self.site.namespace}"
        self.resources = f"/apis/{self.site.api}/namespaces/{self.site.namespace}/{self.site.kind.lower()}s"
        for number, case in enumerate(cases):
            case.resource = f"sweep-{self.name}-{number}"
        self.selector = f"{BATCH_LABEL}={self.name}"
        self.owned = f"{self.site.owner_label} in ({','.join(case.resource for case in cases)})"

    def judge(self) -> None:
        self.prepare()
        old = self.essences()
        self.edit()
        self.ask(Pods.STAMPED)
        self.ask(Pods.UNSTAMPED)
        self.ask(Pods.READER, f"--as={READER}")
        self.api.call("DELETE", f"{self.core}/pods", labelSelector=self.owned, accepts=METADATA_ONLY)
        self.await_pods(lambda case: case.edit.after, "the operator made no next pod")
        new = self.essences()
        for case in self.live():
            case.truth = changed_groups(old[case.resource], new[case.resource])

    def roll_out(self) -> None:
        """Notes whether a real rollout replaces each server."""
        self.prepare()
        old = self.servers()
        self.edit()
        if names := self.targets(self.live()):
            done = self.plugin("rollout", *names, *ROLLOUT)
            new = self.servers()
            finished = {item["name"] for item in self.report(done) if item["outcome"] not in ("Failed", "NotStarted")}
            for case in self.live():
                case.restarted = old[case.resource] != new.get(case.resource)
                if not case.restarted and case.resource not in finished:
                    self.blame(case, "rollout failed", done)

    def stage(self) -> None:
        """Leaves each resource as `diff` saw it."""
        self.prepare()
        self.edit()

    def clean_up(self) -> None:
        self.api.call("DELETE", self.resources, labelSelector=self.selector, accepts=METADATA_ONLY)
        # The garbage collector would take minutes over these.
        paths = [f"{self.core}/{kind}" for kind in ("pods", "services", "configmaps", "serviceaccounts", "secrets")]
        rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{self.site.namespace}"
        for path in [*paths, f"{rbac}/roles", f"{rbac}/rolebindings"]:
            self.api.call("DELETE", path, labelSelector=self.owned, accepts=METADATA_ONLY)

    def live(self) -> list[Case]:
        return [case for case in self.cases if not case.trouble]

    def document(self, case: Case, resource: Json) -> Json:
        own = {
            "metadata name": case.resource,
            f"metadata labels {BATCH_LABEL}": self.name,
            f"metadata labels {PODS_LABEL}": case.rows[0].value,
        }
        document = changed(resource, own)
        if case.way is Way.CLIENT_APPLY:
            return changed(document, {f"metadata annotations {LAST_APPLIED}": json.dumps(document)})
        return document

    def prepare(self) -> None:
        self.write(self.create)
        self.await_pods(lambda case: case.edit.before, "the operator made no first pod")
        if any(case.stamped for case in self.live()):
            self.stamp()
        # The API server's times are whole seconds, and a real edit comes later than its pods.
        time.sleep(1)

    def stamp(self) -> None:
        lacking = [case for case in self.live() if case.stamped]
        # A rollout that does not wait can end before a busy operator has made the workers, so try those again.
        for parallel in (4, 2, 1, 1, 1):
            done = self.plugin("rollout", "restart", *self.targets(lacking), *ROLLOUT, f"--parallel={parallel}")
            self.await_pods(lambda case: case.edit.before, "no pod followed the restart")
            pods = self.pods(METADATA_ONLY)
            lacking = [case for case in lacking if not case.trouble and not all(map(is_stamped, pods[case.resource]))]
            if not lacking:
                return
        for case in lacking:
            self.blame(case, "rollout restart left a pod with no stamp", done)

    def targets(self, cases: list[Case]) -> list[str]:
        return [f"{self.site.kind.lower()}/{case.resource}" for case in cases]

    def edit(self) -> None:
        self.write(self.change)
        self.await_pods(lambda case: case.edit.after, "the operator did not scale")

    def write(self, action: Callable[[Case], None]) -> None:
        for case in self.live():
            try:
                action(case)
            except Refused as error:
                case.trouble = f"the API server answered {error}"

    def apply(self, document: Json) -> None:
        path = f"{self.resources}/{document['metadata']['name']}"
        self.api.call("PATCH", path, document, sends="application/apply-patch+yaml", fieldManager="kubectl")

    def create(self, case: Case) -> None:
        document = self.document(case, case.edit.before)
        if case.way is Way.SERVER_APPLY:
            self.apply(document)
        else:
            manager = "kubectl-client-side-apply" if case.way is Way.CLIENT_APPLY else "kubectl-create"
            self.api.call("POST", self.resources, document, fieldManager=manager)

    def change(self, case: Case) -> None:
        before, after = self.document(case, case.edit.before), self.document(case, case.edit.after)
        path = f"{self.resources}/{case.resource}"
        match case.way:
            case Way.SERVER_APPLY:
                self.apply(after)
            case Way.JSON_PATCH:
                steps = json_patch(before, after)
                self.api.call("PATCH", path, steps, sends="application/json-patch+json", fieldManager="kubectl-patch")
            case Way.CLIENT_APPLY:
                patch, manager = merge_patch(before, after), "kubectl-client-side-apply"
                self.api.call("PATCH", path, patch, sends="application/merge-patch+json", fieldManager=manager)
            case Way.UPDATE:
                self.update(path, after)

    def update(self, path: str, document: Json) -> None:
        while True:
            document["metadata"]["resourceVersion"] = self.api.call("GET", path)["metadata"]["resourceVersion"]
            try:
                self.api.call("PUT", path, document, fieldManager="kubectl-replace")
                return
            except Refused as error:
                # The operator has written the status meanwhile.
                if error.status != 409:
                    raise

    def pods(self, accepts: str = "application/json") -> dict[str, list[Json]]:
        found = defaultdict(list)
        for pod in self.api.items(f"{self.core}/pods", self.owned, accepts):
            if "deletionTimestamp" not in pod["metadata"]:
                found[pod["metadata"]["labels"][self.site.owner_label]].append(pod)
        return found

    def servers(self) -> dict[str, str]:
        pods = self.pods(METADATA_ONLY).items()
        return {name: pod["metadata"]["uid"] for name, own in pods for pod in own if group_of(pod) == self.site.server}

    def await_pods(self, resource: Callable[[Case], Json], trouble: str) -> None:
        """Waits for as long as the operator makes progress."""
        fewest, deadline = len(self.cases) + 1, 0.0
        while True:
            pods = self.pods(METADATA_ONLY)
            waiting = [case for case in self.live() if not has_its_pods(resource(case), pods[case.resource])]
            if len(waiting) < fewest:
                fewest, deadline = len(waiting), time.monotonic() + PATIENCE
            if not waiting or time.monotonic() > deadline:
                break
            time.sleep(min(2, 0.3 + len(waiting) / 20))
        for case in waiting:
            case.trouble = trouble

    def essences(self) -> dict[str, dict[str, Json]]:
        """For each resource, what each of its groups runs."""
        pods, found = self.pods(), {}
        maps = {one["metadata"]["name"]: one["data"] for one in self.api.items(f"{self.core}/configmaps", self.owned)}
        for case in self.live():
            labels = {*case.edit.before["metadata"]["labels"], *case.edit.after["metadata"]["labels"]}
            groups = found[case.resource] = {group_of(pod): essence(pod, labels) for pod in pods[case.resource]}
            # No executor runs, and a server reads their template only when it starts.
            if "server" in groups:
                groups["server"]["executor template"] = maps[f"{case.resource}-conf"]
        return found

    def plugin(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = ["kubectl-sparkops", *words, "-n", self.site.namespace, "--qps=0", "-o", "json"]
        return subprocess.run(command, capture_output=True, text=True, check=False, stdin=subprocess.DEVNULL)

    @staticmethod
    def report(done: subprocess.CompletedProcess[str]) -> list[Json]:
        return json.loads(done.stdout)["items"] if done.stdout.strip() else []

    @staticmethod
    def blame(case: Case, what: str, done: subprocess.CompletedProcess[str]) -> None:
        lines = done.stderr.splitlines()
        own = [line for line in lines if f"{case.resource}:" in line] or lines
        case.trouble, case.plugin_failed = f"{what} (exit {done.returncode}): {' '.join(own[-2:])}", True

    def ask(self, row: Pods, *flags: str) -> None:
        cases = [case for case in self.live() if row in case.rows]
        if not cases:
            return
        done = self.plugin("diff", "-l", f"{self.selector},{PODS_LABEL}={cases[0].rows[0].value}", *flags)
        items = {item["name"]: item for item in self.report(done) if "inSync" in item and not item.get("error")}
        for case in cases:
            if case.resource in items:
                case.said[row] = Said(items[case.resource])
            else:
                self.blame(case, f"diff gave no answer ({row.value})", done)
