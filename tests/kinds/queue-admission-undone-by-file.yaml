apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: nightly
  labels: {kueue.x-k8s.io/queue-name: batch}
spec:
  type: Scala
  mode: cluster
  sparkVersion: 4.1.2
  image: example.com/spark:4.1.2
  mainClass: com.example.Nightly
  mainApplicationFile: local:///opt/app.jar
  driver: {serviceAccount: default}
  executor: {instances: 1}
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: queued
  labels: {kueue.x-k8s.io/queue-name: batch}
spec:
  serveConfigV2: |
    applications:
    - {name: shop, import_path: "shop:app"}
  rayClusterConfig:
    rayVersion: "2.54.0"
    headGroupSpec:
      template:
        spec:
          containers:
          - {name: ray-head, image: "example.com/ray:2.54.0"}
