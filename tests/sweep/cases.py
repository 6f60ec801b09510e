"""What one case of the sweep is, what the plugin said of it, and how that is scored."""

from dataclasses import dataclass, field
from enum import Enum

from edits import Edit, Json


class Way(Enum):
    """How an edit is written. Each leaves other traces in managedFields."""

    JSON_PATCH = "JSON patch"
    UPDATE = "update"
    CLIENT_APPLY = "client-side apply"
    SERVER_APPLY = "server-side apply"


class Pods(Enum):
    UNSTAMPED = "unstamped"
    STAMPED = "stamped"
    READER = "reader"  # Unstamped, and judged by a user who can only get and list.


class Verdict(Enum):
    SAME = "same"
    DIFFERS = "differs"
    UNKNOWN = "unknown"


class Score(Enum):
    RIGHT = "right"
    FALSE_SAME = "false same"
    FALSE_DIFFERS = "false differs"
    UNKNOWN_IN_SYNC = "unknown, in sync"
    UNKNOWN_DRIFT = "unknown, drift"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Site:
    """A namespace, and the operator that serves it."""

    namespace: str
    operator: str
    busy: bool
    kind: str
    api: str
    owner_label: str
    server: str

    @property
    def cluster(self) -> str:
        return "busy" if self.busy else "bare"


# Fields that the webhook or the operator sets again, to the same value, once they are removed.
PUT_BACK = ("nodeSelector.kubernetes.io/os", "serviceAccountName(default)")
RAY = ("RayCluster", "ray.io/v1", "ray.io/cluster", "head")
SPARK = ("SparkConnect", "sparkoperator.k8s.io/v1alpha1", "sparkoperator.k8s.io/connect-name", "server")
SITES = [
    Site("spark26", "Kubeflow", False, *SPARK),
    Site("sparkbusy", "Kubeflow", True, *SPARK),
    Site("ray18", "KubeRay", False, *RAY),
    Site("raybusy", "KubeRay", True, *RAY),
]


@dataclass(frozen=True)
class Said:
    """One item of `diff -o json`."""

    item: Json

    @property
    def replaced(self) -> set[str]:
        return {step.get("group", "") for step in self.item.get("steps", []) if step["action"] == "replace"}

    @property
    def doubted(self) -> set[str]:
        return {doubt["group"] for doubt in self.item.get("unknown", [])}

    @property
    def verdict(self) -> Verdict:
        # Release 1 has no verdict.
        return Verdict(self.item.get("verdict", "differs" if self.replaced else "same"))

    def __str__(self) -> str:
        def change(one: Json) -> str:
            return f"{one.get('field')} {str(one.get('before'))[:40]} -> {str(one.get('after'))[:40]}"

        parts = [self.verdict.value]
        for step in self.item.get("steps", []):
            why = [change(one) for one in step.get("changes", [])] or step.get("reasons", [])
            parts.append(f"{step['action']} {step.get('group', step.get('kind'))} [{', '.join(why)}]")
        parts += [f"unknown {one['group']} [{change(one)}: {one.get('why')}]" for one in self.item.get("unknown", [])]
        return "; ".join(dict.fromkeys(parts))


@dataclass
class Case:
    site: Site
    edit: Edit
    way: Way
    stamped: bool
    resource: str = ""
    said: dict[Pods, Said] = field(default_factory=dict)
    # The groups whose next pod differs, and where.
    truth: dict[str, list[str]] = field(default_factory=dict)
    restarted: bool = False
    # Why the case could not be run, and whether the plugin is to blame.
    trouble: str = ""
    plugin_failed: bool = False

    @property
    def name(self) -> str:
        return f"{self.site.cluster}/{self.rows[0].value}/{self.edit.name}"

    @property
    def rows(self) -> list[Pods]:
        return [Pods.STAMPED] if self.stamped else [Pods.UNSTAMPED, Pods.READER]

    @property
    def threatens_server(self) -> bool:
        """Whether `diff` plans to replace a server that the edit leaves as it is."""
        server = self.site.server
        return not self.trouble and server in self.said[self.rows[0]].replaced and server not in self.truth

    @property
    def has_no_witness(self) -> bool:
        """Whether only the next server could show that this edit of its spec comes to nothing."""
        if not self.site.busy or not self.edit.name.endswith(":remove"):
            return False
        is_put_back = any(name in self.edit.name for name in PUT_BACK)
        # Kubeflow's default account looks like a removed one, and a server has no siblings.
        return is_put_back or (self.site.server == "server" and self.said[self.rows[0]].verdict is Verdict.UNKNOWN)

    def score(self, row: Pods) -> Score:
        if self.trouble:
            return Score.NOT_RUN
        said = self.said[row]
        if said.verdict is Verdict.SAME:
            return Score.FALSE_SAME if self.truth else Score.RIGHT
        # A step for one group does not make up for an edit that is missed in another.
        missed = self.truth.keys() - said.replaced
        if said.verdict is Verdict.UNKNOWN:
            return Score.UNKNOWN_DRIFT if said.replaced else Score.UNKNOWN_IN_SYNC
        if missed:
            return Score.UNKNOWN_IN_SYNC if missed <= said.doubted else Score.FALSE_SAME
        return Score.RIGHT if self.truth else Score.FALSE_DIFFERS
