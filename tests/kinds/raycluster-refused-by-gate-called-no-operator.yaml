apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: gated}
spec:
  rayVersion: "2.54.0"
  networkPolicy: {mode: DenyAll}
  headGroupSpec:
    template:
      spec:
        containers:
        - {name: ray-head, image: "example.com/ray:2.54.0"}
