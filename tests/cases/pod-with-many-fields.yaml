# The API server must give the same pod as protobuf and as JSON. Zeros, empty texts and negative numbers are on purpose.
apiVersion: v1
kind: Pod
metadata:
  name: many
  labels: {empty: ""}
  annotations: {odd: "a \"quote\", a \\, <&>, \t, é and 😀"}
  finalizers: [example.com/keep]
spec:
  activeDeadlineSeconds: 5
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  enableServiceLinks: false
  shareProcessNamespace: false
  hostIPC: true
  hostname: many
  subdomain: all
  os: {name: linux}
  nodeSelector: {pool: ""}
  imagePullSecrets: [{name: registry}]
  schedulingGates: [{name: later}]
  readinessGates: [{conditionType: example.com/up}]
  hostAliases: [{ip: 10.0.0.1, hostnames: [a, b]}]
  dnsConfig: {nameservers: [10.0.0.2], searches: [a.test], options: [{name: ndots, value: ""}, {name: edns0}]}
  tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: -1}]
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  securityContext:
    {runAsUser: 0, runAsNonRoot: false, fsGroup: 0, supplementalGroups: [0, 7], fsGroupChangePolicy: Always,
     sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}], seccompProfile: {type: Localhost, localhostProfile: a},
     seLinuxOptions: {level: "s0:c1"}, appArmorProfile: {type: RuntimeDefault}}
  topologySpreadConstraints:
  - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: ["", b]}]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchFields: [{key: metadata.name, operator: In, values: [node]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, namespaces: [a], labelSelector: {matchLabels: {a: b}}, namespaceSelector: {}}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 2
        podAffinityTerm: {topologyKey: zone, labelSelector: {matchExpressions: [{key: a, operator: Exists}]}}
  volumes:
  - {name: a, emptyDir: {}}
  - {name: b, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
  - {name: c, hostPath: {path: /c}}
  - {name: d, secret: {secretName: d, optional: false, defaultMode: 0, items: [{key: a, path: a, mode: 256}]}}
  - {name: e, configMap: {name: e, optional: true}}
  - {name: f, persistentVolumeClaim: {claimName: f, readOnly: true}}
  - {name: g, nfs: {server: a.test, path: /g}}
  - {name: h, csi: {driver: a.test, readOnly: false, volumeAttributes: {a: ""}, nodePublishSecretRef: {name: h}}}
  - {name: i, downwardAPI: {items: [{path: a, resourceFieldRef: {containerName: main, resource: limits.cpu}}]}}
  - name: j
    projected:
      sources:
      - secret: {name: a}
      - configMap: {name: a, items: [{key: a, path: b}]}
      - serviceAccountToken: {path: c, audience: a}
      - downwardAPI: {items: [{path: d, fieldRef: {fieldPath: metadata.name}}]}
  - name: k
    ephemeral:
      volumeClaimTemplate:
        metadata: {labels: {a: b}}
        spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1Gi}}}
  initContainers:
  - {name: beside, image: a, restartPolicy: Always, startupProbe: {grpc: {port: 1}}}
  containers:
  - name: main
    image: a
    command: [sh]
    args: ["", "-c", "a\nb"]
    workingDir: /a
    stdin: true
    tty: true
    ports: [{containerPort: 1, name: one}, {containerPort: 2, hostPort: 2, protocol: UDP}]
    envFrom: [{prefix: A_, configMapRef: {name: a}}, {secretRef: {name: a, optional: false}}]
    env:
    - {name: A, value: ""}
    - {name: B, valueFrom: {secretKeyRef: {name: a, key: b}}}
    - {name: C, valueFrom: {configMapKeyRef: {name: a, key: b, optional: true}}}
    - {name: D, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
    resources: {limits: {cpu: 1500m, nvidia.com/gpu: 0}, claims: [{name: gpu}]}
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
    volumeMounts: [{name: a, mountPath: /a, subPath: b, readOnly: true, mountPropagation: None}]
    volumeDevices: [{name: f, devicePath: /dev/f}]
    livenessProbe: {httpGet: {port: one, httpHeaders: [{name: A, value: ""}]}, terminationGracePeriodSeconds: 1}
    readinessProbe: {tcpSocket: {port: 1}, initialDelaySeconds: 0}
    lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 0}}}
    securityContext:
      {privileged: false, runAsGroup: 0, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true,
       capabilities: {add: [NET_RAW], drop: [ALL]}}
