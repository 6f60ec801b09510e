apiVersion: ray.io/v1
kind: RayService
metadata:
  name: waiting
  labels: {kueue.x-k8s.io/queue-name: serving}
spec:
  serveConfigV2: |
    applications:
    - {name: shop, import_path: "shop:app"}
  rayClusterConfig:
    suspend: true
    headGroupSpec:
      template:
        spec:
          containers:
          - {name: ray-head, image: "example.com/ray:2.54.0"}
