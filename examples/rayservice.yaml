# A RayService small enough for the lab. Its application answers with the image that it runs in.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  shop.py: |
    import os
    from ray import serve

    @serve.deployment(ray_actor_options={"num_cpus": 0})
    class Shop:
        def __call__(self, request):
            return os.environ["LAB_IMAGE"]

    app = Shop.bind()
---
apiVersion: ray.io/v1
kind: RayService
metadata: {name: shop}
spec:
  serveConfigV2: |
    applications:
    - {name: shop, import_path: "shop:app", route_prefix: /}
  rayClusterConfig:
    rayVersion: 2.54.0
    headGroupSpec:
      rayStartParams: {num-cpus: "1", object-store-memory: "100000000"}
      template:
        spec:
          containers:
          - name: ray-head
            image: lab.test/ray:a
            env: [{name: PYTHONPATH, value: /code}]
            volumeMounts: [{name: code, mountPath: /code}]
            resources:
              requests: {cpu: 50m}
              limits: {memory: 4Gi}
          volumes: [{name: code, configMap: {name: shop}}]
