"""The sweep's catalogue: its base resources, and the fields that it edits.

In a pod template's fields, a path starts at `meta`, at `pod` (its spec) or at `main` (the Ray or Spark container).
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from edits import Edit, Field, Json, changed, within

PAUSE = "lab.test/pause:a"
# The names of the service accounts, priority classes and runtime classes that the sweep makes.
A, B = "sweep-a", "sweep-b"


def template(container: str, **more: str) -> Json:
    """It has one of each thing that the lab's webhook changes, and no scheduler takes its pods."""
    main = {
        "name": container,
        "env": [{"name": "TIER", "value": "gold"}, {"name": "REGION", "value": "one"}],
        "resources": {"requests": {"cpu": "100m", "memory": "512Mi"}, "limits": {"memory": "1Gi"}},
        "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
        **more,
    }
    return {
        "metadata": {"labels": {"app": "sweep"}, "annotations": {"lab.test/owner": "ml"}},
        "spec": {
            "schedulerName": "nobody",
            "containers": [main],
            "volumes": [{"name": "scratch", "emptyDir": {}}],
            "tolerations": [{"key": "batch", "operator": "Exists"}],
        },
    }


def worker_group(name: str) -> Json:
    return {
        "groupName": name,
        "replicas": 1,
        "minReplicas": 0,
        "maxReplicas": 4,
        "rayStartParams": {"object-store-memory": "100000000"},
        "template": template("ray-worker", image="lab.test/ray:a"),
    }


RAY: Json = {
    "apiVersion": "ray.io/v1",
    "kind": "RayCluster",
    "metadata": {"labels": {"team": "ml"}},
    "spec": {
        "rayVersion": "2.54.0",
        "headGroupSpec": {
            "rayStartParams": {"object-store-memory": "100000000"},
            "template": template("ray-head", image="lab.test/ray:a"),
        },
        "workerGroupSpecs": [worker_group("cpu")],
    },
}
AUTOSCALED = changed(RAY, {"spec enableInTreeAutoscaling": True})
SPARK: Json = {
    "apiVersion": "sparkoperator.k8s.io/v1alpha1",
    "kind": "SparkConnect",
    "metadata": {"labels": {"team": "data"}},
    "spec": {
        "sparkVersion": "4.1.2",
        "image": "lab.test/spark:a",
        "sparkConf": {"spark.sql.shuffle.partitions": "2"},
        "server": {"memory": "1g", "template": template("spark-kubernetes-driver")},
        "executor": {"instances": 1, "cores": 1, "memory": "512m", "template": template("spark-kubernetes-executor")},
    },
}


def env(name: str, first: str, second: str | None = None, at: str = "main") -> Field:
    return Field(f"{at} env name={name}", {"value": first}, None if second is None else {"value": second})


def mounted(name: str, path: str, **empty_dir: str) -> Field:
    """A volume that comes and goes with its mount."""
    mount = {f"main volumeMounts name={name}": {"mountPath": path}}
    return Field(f"pod volumes name={name}", {"emptyDir": empty_dir}, {"emptyDir": {"sizeLimit": "2Gi"}}, along=mount)


def secret_key(key: str) -> Json:
    return {"valueFrom": {"secretKeyRef": {"name": "keys", "key": key}}}


def zone_affinity(zone: str) -> Json:
    terms = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]}]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


def spread(skew: int) -> list[Json]:
    return [{"maxSkew": skew, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}]


def runs(*command: str) -> Json:
    return {"exec": {"command": list(command)}}


def tcp(port: int) -> Json:
    return {"tcpSocket": {"port": port}}


TEMPLATE = [
    Field("meta labels stage", "dev", "prod"),
    Field("meta annotations lab.test/note", "one", "two"),
    Field("meta annotations lab.test/owner", "ml", "data"),
    env("MODE", "fast", "safe"),
    env("TIER", "gold", "silver"),
    Field("main env name=TOKEN", secret_key("old"), secret_key("new")),
    Field("main envFrom", [{"configMapRef": {"name": "one"}}], [{"secretRef": {"name": "one"}}]),
    Field("main command", ["echo", "one"], ["echo", "two"]),
    Field("main args", ["true"], ["true", "again"]),
    Field("main workingDir", "/one", "/two"),
    Field("main imagePullPolicy", "Always", "Never"),
    Field("main ports name=extra", {"containerPort": 9000}, {"containerPort": 9001}),
    Field("main resources requests cpu", "100m", "200m"),
    Field("main resources requests memory", "512Mi", "256Mi"),
    Field("main resources limits cpu", "1", "2"),
    Field("main resources limits memory", "1Gi", "2Gi"),
    Field("main resources limits nvidia.com/gpu", "1", "2"),
    Field("main livenessProbe", runs("true"), tcp(9000)),
    Field("main readinessProbe", tcp(9000), tcp(9001)),
    Field("main startupProbe", {"httpGet": {"port": 9000}}, {"httpGet": {"port": 9000, "path": "/up"}}),
    *within(
        {"main readinessProbe": tcp(9000)},
        Field("main readinessProbe timeoutSeconds", 3, 10),
        Field("main readinessProbe initialDelaySeconds", 4, 9),
    ),
    Field("main lifecycle", {"preStop": runs("sleep", "1")}, {"postStart": runs("true")}),
    Field("main securityContext runAsUser", 1000, 1001),
    Field("main securityContext capabilities drop", ["NET_RAW"], ["NET_RAW", "CHOWN"]),
    mounted("data", "/data"),
    Field("pod volumes name=settings", {"configMap": {"name": "one"}}, {"secret": {"secretName": "one"}}),
    Field("main volumeMounts name=scratch", {"mountPath": "/scratch"}, {"mountPath": "/work"}),
    Field("main volumeMounts name=scratch readOnly", True),
    Field("pod containers name=helper", {"image": PAUSE}, {"image": "lab.test/ray:b"}),
    *within({"pod containers name=helper": {"image": PAUSE}}, env("LEVEL", "1", "2", "pod containers name=helper")),
    Field("pod initContainers name=prepare", {"image": PAUSE}, {"image": PAUSE, "args": ["1"]}),
    Field("pod tolerations key=spot", {"operator": "Exists"}, {"operator": "Equal", "value": "yes"}),
    Field("pod nodeSelector pool", "one", "two"),
    Field("pod affinity", zone_affinity("one"), zone_affinity("two")),
    Field("pod topologySpreadConstraints", spread(1), spread(2)),
    Field("pod serviceAccountName", A, B),
    Field("pod automountServiceAccountToken", False, True),
    Field("pod securityContext fsGroup", 1000, 1001),
    Field("pod dnsPolicy", "Default", "ClusterFirstWithHostNet"),
    Field("pod dnsConfig options name=ndots", {"value": "1"}, {"value": "2"}),
    Field("pod hostAliases ip=10.0.0.9", {"hostnames": ["one"]}, {"hostnames": ["one", "two"]}),
    Field("pod imagePullSecrets", [{"name": "one"}], [{"name": "one"}, {"name": "two"}]),
    Field("pod terminationGracePeriodSeconds", 10, 60),
    Field("pod priorityClassName", A, B),
    Field("pod runtimeClassName", A, B),
    Field("pod enableServiceLinks", False),
    Field("pod schedulerName", "nobody", "nobody-else", required=True),
]

# Edits whose meaning depends on the API server's defaults, or on the lab's webhook. No executor pod is made,
# so there is no truth for these in its template.
ADMITTED = [
    Field("pod dnsPolicy", "ClusterFirst", note="default"),
    Field("main resources requests cpu", "500m", "0.5", required=True, note="respelt"),
    Field("pod nodeSelector kubernetes.io/os", "linux"),
]

# Names that the operator, or its defaults, use as well. Each is tried in every role.
RAY_TEMPLATE = [
    Field("main image", "lab.test/ray:a", "lab.test/ray:b", required=True),
    mounted("ray-logs", "/tmp/ray"),
    mounted("shared-mem", "/dev/shm"),
    env("RAY_ADDRESS", "one:6379", "two:6379"),
    env("RAY_USAGE_STATS_KUBERAY_IN_USE", "0"),
    env("SITE", "south", "east"),
    Field("meta labels cost-centre", "sales", "legal"),
    Field("main ports name=metrics", {"containerPort": 9090}, {"containerPort": 9091}),
    Field("pod restartPolicy", "Never", "OnFailure"),
    Field("group rayStartParams num-cpus", "2", "3"),
    Field("group rayStartParams object-store-memory", "100000000", "200000000"),
    Field("group rayStartParams metrics-export-port", "9090", "9091"),
    Field("group resources", {"CPU": "2"}, {"CPU": "2", "licence": "2"}),
    Field("group labels", {"zone": "one"}, {"zone": "two"}),
]

OWN_METADATA = [
    Field("metadata labels stage", "dev", "prod"),
    Field("metadata annotations lab.test/note", "one", "two"),
]

SCALING = [
    Field("worker replicas", 1, 2, required=True, note="up"),
    Field("worker replicas", 2, 1, required=True, note="down"),
    Field("worker replicas", 1, 0, required=True, note="to-none"),
    Field("worker replicas", 0, 1, required=True, note="from-none"),
    Field("worker minReplicas", 0, 1, required=True),
    Field("worker maxReplicas", 4, 8, required=True),
]

RAY_CLUSTER = [
    *SCALING,
    *OWN_METADATA,
    Field("spec headServiceAnnotations", {"lab.test/note": "one"}, {"lab.test/note": "two"}),
    Field("spec rayVersion", "2.54.0", "2.54.1"),
    Field("spec rayVersion", "2.54.0", "2.40.0", required=True, note="old"),
    Field("spec enableInTreeAutoscaling", True, False),
    Field("spec authOptions", {"mode": "token"}, {"mode": "token", "secretName": "keys"}),
    Field("spec autoscalerOptions", {"image": "lab.test/ray:b"}, note="unused"),
    Field("head rayStartParams dashboard-host", "127.0.0.1", "0.0.0.0"),
    Field("head rayStartParams port", "6380", "6381"),
    Field("metadata annotations ray.io/overwrite-container-cmd", "true"),
]

AUTOSCALER = [
    *SCALING,
    Field("options image", "lab.test/ray:b", "lab.test/ray:newer"),
    Field("options imagePullPolicy", "Always", "Never"),
    Field("options resources", {"limits": {"cpu": "1"}}, {"limits": {"cpu": "2"}}),
    Field("options securityContext", {"runAsUser": 1000}, {"runAsUser": 1001}),
    env("LEVEL", "1", "2", "options"),
    Field("options envFrom", [{"configMapRef": {"name": "one"}}], [{"configMapRef": {"name": "two"}}]),
    Field("options volumeMounts name=scratch", {"mountPath": "/one"}, {"mountPath": "/two"}),
    Field("options version", "v1", "v2"),
    Field("options idleTimeoutSeconds", 30, 90),
    Field("options upscalingMode", "Conservative", "Aggressive"),
]

# With the autoscaler, KubeRay gives the head a volume, an account and a container of its own.
AUTOSCALED_HEAD = [
    mounted("ray-logs", "/tmp/ray", sizeLimit="3Gi"),
    Field("pod serviceAccountName", A, B),
    Field("pod containers name=helper", {"image": PAUSE}),
    Field("main image", "lab.test/ray:a", "lab.test/ray:b", required=True),
    env("MODE", "fast"),
]

SPARK_TEMPLATE = [
    Field("main image", "lab.test/spark:b", "lab.test/spark:a"),
    env("SPARK_NO_DAEMONIZE", "false"),
    Field("pod serviceAccountName", "spark", note="default"),
    Field("group cores", 1, 2),
    Field("group coreRequest", "300m", "400m"),
    Field("group coreLimit", "2", "3"),
    Field("group memory", "1g", "2g"),
    Field("group gpu", {"name": "nvidia.com/gpu", "quantity": 1}, {"name": "nvidia.com/gpu", "quantity": 2}),
]

SPARK_CONNECT = [
    *OWN_METADATA,
    Field("spec sparkVersion", "4.1.2", "4.1.3", required=True),
    Field("spec image", "lab.test/spark:a", "lab.test/spark:b", required=True),
    Field("spec executor instances", 1, 2),
    Field("spec executor template", template("spark-kubernetes-executor")),
    Field("spec sparkConf spark.sql.shuffle.partitions", "2", "4"),
    Field("spec sparkConf spark.executorEnv.MODE", "fast", "a b=c"),
    Field("spec sparkConf spark.kubernetes.executor.label.stage", "dev", "prod"),
    Field("spec sparkConf spark.kubernetes.executor.podNamePrefix", "one", "two", note="overridden"),
    Field("spec sparkConf spark.driver.port", "7000", "7001", note="overridden"),
    Field("spec sparkConf spark.executor.memory", "2g", "3g", note="overridden"),
    Field("spec sparkConf spark.kubernetes.container.image", "lab.test/spark:b"),
    Field("spec sparkConf spark.jars.ivy", "/one"),
    Field("spec hadoopConf fs.s3a.endpoint", "one.lab.test", "two.lab.test"),
    Field("spec deps jars", ["local:///one.jar"], ["local:///one.jar", "local:///two.jar"]),
    Field("spec deps packages", ["test.lab:one:1"], ["test.lab:one:2"]),
    Field("spec deps excludePackages", ["test.lab:one"]),
    Field("spec deps repositories", ["https://one.lab.test"]),
    Field("spec dynamicAllocation", {"enabled": True}, {"enabled": False}),
    Field("spec dynamicAllocation minExecutors", 1, 2, note="unused"),
    *within(
        {"spec dynamicAllocation enabled": True},
        Field("spec dynamicAllocation maxExecutors", 3, 4),
        Field("spec dynamicAllocation shuffleTrackingEnabled", False, True),
    ),
]

HEAD, WORKER = "spec headGroupSpec", "spec workerGroupSpecs groupName=cpu"
RAY_PREFIXES = {"head": HEAD, "worker": WORKER, "options": "spec autoscalerOptions"}


@dataclass(frozen=True)
class Role:
    name: str
    base: Json
    group: str
    container: str

    def edits(self, *fields: Field) -> Iterator[Edit]:
        pod = f"{self.group} template spec"
        prefixes = {
            "group": self.group,
            "meta": f"{self.group} template metadata",
            "pod": pod,
            "main": f"{pod} containers name={self.container}",
        }
        for field in fields:
            yield from field.edits(self.name, self.base, prefixes)


def catalogue(seed: int, every_role: bool) -> list[Edit]:
    """Unless `every_role`, the seed gives each common field of a template to one of each kind's two roles."""
    head, worker = Role("ray-head", RAY, HEAD, "ray-head"), Role("ray-worker", RAY, WORKER, "ray-worker")
    server = Role("spark-server", SPARK, "spec server", "spark-kubernetes-driver")
    executor = Role("spark-executor", SPARK, "spec executor", "spark-kubernetes-executor")
    chance = random.Random(seed)
    edits: list[Edit] = []
    for field in TEMPLATE:
        # An executor template is only compared whole, so the server gets most of the fields.
        chosen = [chance.choice([head, worker]), chance.choice([server, server, server, executor])]
        for role in [head, worker, server, executor] if every_role else chosen:
            edits += role.edits(field)
    for role in (head, worker):
        edits += role.edits(*ADMITTED, *RAY_TEMPLATE)
    edits += server.edits(*ADMITTED, *SPARK_TEMPLATE)
    edits += executor.edits(*SPARK_TEMPLATE)
    edits += Role("ray-autoscaled-head", AUTOSCALED, HEAD, "ray-head").edits(*AUTOSCALED_HEAD)
    kinds = [("ray", RAY, RAY_CLUSTER), ("ray-autoscaled", AUTOSCALED, AUTOSCALER), ("spark", SPARK, SPARK_CONNECT)]
    for subject, base, fields in kinds:
        edits.append(Edit(f"{subject}:nothing", base, base))
        edits += [edit for field in fields for edit in field.edits(subject, base, RAY_PREFIXES)]
    second_group = {"spec workerGroupSpecs groupName=more": worker_group("more")}
    return [*edits, Edit("ray:spec.workerGroupSpecs:add", RAY, changed(RAY, second_group))]
