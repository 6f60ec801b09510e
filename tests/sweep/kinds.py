"""The kinds that a controller rolls: a resource of each, its edits, and how the controller's reaction shows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from edits import Edit, Field, Json, changed
from fields import HEAD, RAY, RAY_CLUSTER, RAY_PREFIXES, TEMPLATE, WORKER, Role, template, worker_group


class Reaction(Enum):
    """Each has the words by which `diff` foretells it."""

    NEW_CLUSTER = "makes a new cluster"
    IN_PLACE = "updates the running cluster in place"
    RERUN = "the operator submits the job again"
    LATER_RUNS = "reaches only later runs"
    NEW_POD = "replaces the pod"
    NOTHING = "nothing"


@dataclass(frozen=True)
class State:
    """What a controller has made of a resource. Its reaction is the first of these that changes."""

    marks: dict[Reaction, object]
    rejected: bool = False

    def reaction_since(self, before: "State") -> Reaction:
        return next((one for one, mark in self.marks.items() if mark != before.marks[one]), Reaction.NOTHING)


@dataclass(frozen=True)
class Kind:
    base: Json
    edits: list[Edit]
    state_of: Callable[[Json, list[Json]], State]
    # The collection that holds what the controller makes of it.
    children: str = ""
    # Specs that the operator may or may not accept, by name.
    doubtful: dict[str, Json] = field(default_factory=dict)


# Other spellings of what `template` has, and values that look like such and are not.
SPELLINGS = [
    Field("main resources requests cpu", "100m", "0.1", required=True, note="respelt"),
    Field("main resources limits cpu", 2, "2000m", required=True, note="respelt"),
    Field("main resources limits memory", "1Gi", "1024Mi", required=True, note="respelt"),
    Field("main tty", False, note="respelt"),
    Field("main workingDir", "", note="respelt"),
    Field("main args", [], note="respelt"),
    Field("main volumeMounts name=scratch readOnly", False, note="respelt"),
    Field("pod hostNetwork", False, note="respelt"),
    Field("pod nodeSelector", {}, note="respelt"),
    Field("meta labels blank", ""),
    Field("pod enableServiceLinks", False),
]


def nested(edits: list[Edit], outer: Json, key: str) -> list[Edit]:
    """The edits of a RayCluster's spec, in a resource that has one at `key`."""
    wrapped = [
        (one.name, [changed(outer, {f"spec {key}": side["spec"]}) for side in (one.before, one.after)]) for one in edits
    ]
    return [Edit(name, before, after) for name, (before, after) in wrapped if before != after]


def edits_of(subject: str, base: Json, *fields: Field) -> list[Edit]:
    return [edit for one in fields for edit in one.edits(subject, base, RAY_PREFIXES)]


def variants(base: Json, **values: Json) -> dict[str, Json]:
    return {name: changed(base, given) for name, given in values.items()}


CLUSTER_EDITS = [
    *Role("head", RAY, HEAD, "ray-head").edits(*TEMPLATE[::2], *SPELLINGS),
    *Role("worker", RAY, WORKER, "ray-worker").edits(*TEMPLATE[1::2]),
    *edits_of("cluster", RAY, *RAY_CLUSTER),
    Edit("cluster:second group", RAY, changed(RAY, {"spec workerGroupSpecs groupName=more": worker_group("more")})),
]


def ray_state(resource: Json, clusters: list[Json]) -> State:
    status = resource.get("status", {})
    name = status.get("rayClusterName") or status.get("pendingServiceStatus", {}).get("rayClusterName")
    cluster: Json = next((one["metadata"] for one in clusters if one["metadata"]["name"] == name), {})
    marks = {Reaction.NEW_CLUSTER: cluster.get("uid"), Reaction.IN_PLACE: cluster.get("generation")}
    return State(marks, "ValidationFailed" in str(status))


def ray_service() -> Kind:
    config = "applications: [{name: shop, import_path: 'shop:app'}]"
    base = {**RAY, "kind": "RayService", "spec": {"serveConfigV2": config, "rayClusterConfig": RAY["spec"]}}
    own = edits_of(
        "service",
        base,
        Field("spec serveConfigV2", config, config.replace("shop", "till"), required=True),
        Field("spec serveService metadata name", "front"),
        Field("spec rayClusterDeletionDelaySeconds", 0, 5),
        Field("spec excludeHeadPodFromServeSvc", False, True),
    )
    steps = {"gatewayClassName": "none", "stepSizePercent": 20, "intervalSeconds": 10, "maxSurgePercent": 20}
    incremental = {"spec upgradeStrategy": {"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": steps}}
    scaled = {**incremental, "spec rayClusterConfig enableInTreeAutoscaling": True}
    doubtful = variants(
        base,
        plain={},
        head_service={"spec rayClusterConfig headGroupSpec headService metadata name": "own"},
        no_autoscaler=incremental,
        long_step={**scaled, "spec upgradeStrategy clusterUpgradeOptions stepSizePercent": 50},
        no_interval={**scaled, "spec upgradeStrategy clusterUpgradeOptions intervalSeconds": 0},
        labels={"spec rayClusterConfig headGroupSpec rayStartParams labels": "a=b"},
    )
    return Kind(base, nested(CLUSTER_EDITS, base, "rayClusterConfig") + own, ray_state, "RayCluster", doubtful)


def ray_job() -> Kind:
    base = {**RAY, "kind": "RayJob", "spec": {"entrypoint": "true", "rayClusterSpec": RAY["spec"]}}
    own = edits_of(
        "job",
        base,
        Field("spec entrypoint", "true", "false", required=True),
        Field("spec runtimeEnvYAML", "pip: [a]", "pip: [b]"),
        Field("spec shutdownAfterJobFinishes", False, note="respelt"),
        Field("spec jobId", "", note="respelt"),
        Field("spec backoffLimit", 0, 2),
    )
    borrowing = {"spec clusterSelector": {"ray.io/cluster": "other"}, "spec rayClusterSpec": None}
    sidecar = {"spec submissionMode": "SidecarMode"}
    doubtful = variants(
        base,
        plain={},
        suspended={"spec suspend": True},
        queued={"spec suspend": True, "spec shutdownAfterJobFinishes": True},
        ttl={"spec ttlSecondsAfterFinished": 5},
        borrowing=borrowing,
        borrowing_retries={**borrowing, "spec backoffLimit": 1},
        borrowing_sidecar={**borrowing, **sidecar},
        borrowing_unnamed={**borrowing, "spec clusterSelector": {"name": "other"}},
        sidecar=sidecar,
        sidecar_config={**sidecar, "spec submitterConfig backoffLimit": 1},
        sidecar_restarts={**sidecar, "spec rayClusterSpec headGroupSpec template spec restartPolicy": "Always"},
        interactive_retries={"spec submissionMode": "InteractiveMode", "spec backoffLimit": 1},
        no_deadline={"spec activeDeadlineSeconds": 0},
        bad_env={"spec runtimeEnvYAML": "pip: [a"},
        listed_env={"spec runtimeEnvYAML": "- a"},
        labels={"spec rayClusterSpec headGroupSpec rayStartParams labels": "a=b"},
    )
    return Kind(base, nested(CLUSTER_EDITS, base, "rayClusterSpec") + own, ray_state, "RayCluster", doubtful)


JOB: Json = {
    "apiVersion": "sparkoperator.k8s.io/v1beta2",
    "kind": "SparkApplication",
    "metadata": {},
    "spec": {
        "type": "Scala",
        "mode": "cluster",
        "sparkVersion": "4.1.2",
        "image": "lab.test/spark:a",
        "mainClass": "One",
        "mainApplicationFile": "local:///app.jar",
        "driver": {"template": template("spark-kubernetes-driver")},
        "executor": {"instances": 1},
    },
}
JOB_EDITS = [
    *Role("driver", JOB, "spec driver", "spark-kubernetes-driver").edits(*TEMPLATE[::4], *SPELLINGS),
    *edits_of(
        "job",
        JOB,
        Field("spec image", "lab.test/spark:a", "lab.test/spark:b", required=True),
        Field("spec arguments", ["1"], ["2"]),
        Field("spec arguments", [], note="respelt"),
        Field("spec sparkConf spark.sql.shuffle.partitions", "2", "4"),
        Field("spec sparkConf spark.jars", ""),
        Field("spec driver memory", "2g", "2048m"),
        Field("spec driver javaOptions", ""),
        Field("spec driver hostNetwork", False),
        Field("spec executor instances", 0, 2),
        Field("spec dynamicAllocation", {"enabled": True}, {"enabled": False}),
        Field("spec timeToLiveSeconds", 3600, 7200),
        Field("metadata labels team", "one", "two"),
    ),
]


def application() -> Kind:
    def state_of(resource: Json, _: list[Json]) -> State:
        return State({Reaction.RERUN: resource.get("status", {}).get("lastSubmissionAttemptTime")})

    return Kind(JOB, JOB_EDITS, state_of)


def schedule() -> Kind:
    def state_of(resource: Json, runs: list[Json]) -> State:
        own = sorted(
            (run for run in runs if run["metadata"]["name"].startswith(resource["metadata"]["name"] + "-")),
            key=lambda run: run["metadata"]["name"],
        )
        marks = {Reaction.RERUN: own and own[0]["metadata"]["generation"], Reaction.LATER_RUNS: own and own[-1]["spec"]}
        return State(marks, resource.get("status", {}).get("scheduleState") == "FailedValidation")

    # Its runs are suspended, so that none ends and is pruned.
    base = {
        **JOB,
        "kind": "ScheduledSparkApplication",
        "spec": {"schedule": "@every 4s", "concurrencyPolicy": "Allow", "template": JOB["spec"]},
    }
    edits = [
        Edit(edit.name, *(changed(side, {"spec template suspend": True}) for side in (edit.before, edit.after)))
        for edit in nested(JOB_EDITS, base, "template")
    ]
    texts = """0 0 * * * ?|0 0 * *|0 0 ? * MON|*/5 1-3,7 * jan-MAR 0-6|60 * * * *|0 24 * * *|0 0 0 * *
    |0 0 * 13 *|0 0 * * 7
    |0 0 L * *|0 0 * * 5#3|0 5-1 * * *|*/0 * * * *|5/10 * * * *|1-2-3 * * * *|1/2/3 * * * *|1,,2 0 1 1 *|@daily|@reboot
    |@every 90m|@every 1d|@every 30|@every|@Daily|CRON_TZ=Europe/Berlin 0 3 * * *|TZ=Europe/Berln 0 3 * * *"""
    doubtful = {text.strip(): changed(base, {"spec schedule": text.strip()}) for text in texts.split("|")}
    for zone in ("UTC", "Local", "America/Argentina/Salta", "Etc/GMT+2", "PST", "UTC+2", "europe/berlin"):
        doubtful[zone] = changed(base, {"spec schedule": "@daily", "spec timeZone": zone})
    return Kind(base, edits, state_of, "SparkApplication", doubtful)


def plain_server(kind: str) -> Kind:
    def state_of(resource: Json, _: list[Json]) -> State:
        revision = resource["metadata"].get("annotations", {}).get("deployment.kubernetes.io/revision")
        return State({Reaction.NEW_POD: revision or resource["status"].get("updateRevision")})

    pod = template("server", image="lab.test/spark:a")
    spec = {"selector": {"matchLabels": {"app": "sweep"}}, "template": pod}
    base = {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"labels": {"kubectl-sparkops/managed": "true"}},
        "spec": spec,
    }
    defaults = [
        Field("main imagePullPolicy", "IfNotPresent", note="respelt"),
        Field("main terminationMessagePolicy", "", note="respelt"),
        Field("pod dnsPolicy", "ClusterFirst", note="respelt"),
        Field("pod terminationGracePeriodSeconds", 30, note="respelt"),
    ]
    fields = [*(TEMPLATE if kind == "Deployment" else TEMPLATE[::4]), *SPELLINGS, *defaults]
    own = edits_of("workload", base, Field("spec minReadySeconds", 0, 5), Field("spec revisionHistoryLimit", 3, 4))
    edits = [*Role("server", base, "spec", "server").edits(*fields), *own]
    # `kubectl apply` cannot remove that, since the API server puts it back from the field's older name.
    return Kind(base, [edit for edit in edits if not edit.name.endswith("serviceAccountName:remove")], state_of)


KINDS = [ray_service(), ray_job(), application(), schedule(), plain_server("Deployment"), plain_server("StatefulSet")]
