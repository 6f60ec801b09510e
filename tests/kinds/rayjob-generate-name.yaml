apiVersion: ray.io/v1
kind: RayJob
metadata: {generateName: train-}
spec:
  entrypoint: python train.py
  rayClusterSpec:
    headGroupSpec:
      template:
        spec:
          containers:
          - {name: ray-head, image: "example.com/ray:2.54.0"}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: shared}
spec:
  headGroupSpec:
    template:
      spec:
        containers:
        - {name: ray-head, image: "example.com/ray:2.54.0"}
