apiVersion: ray.io/v1
kind: RayService
metadata: {name: shop}
spec:
  serveService:
    metadata: {name: shop-front}
    spec:
      ports: [{name: serve, port: 80, targetPort: 8000}]
  serveConfigV2: |
    applications:
    - {name: shop, import_path: "shop:app"}
  rayClusterConfig:
    rayVersion: "2.54.0"
    headGroupSpec:
      template:
        spec:
          containers:
          - name: ray-head
            image: example.com/ray:2.54.0
