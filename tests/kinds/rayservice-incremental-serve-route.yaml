apiVersion: ray.io/v1
kind: RayService
metadata: {name: steps}
spec:
  upgradeStrategy:
    type: NewClusterWithIncrementalUpgrade
    clusterUpgradeOptions: {gatewayClassName: istio, stepSizePercent: 20, intervalSeconds: 10, maxSurgePercent: 20}
  serveConfigV2: |
    applications:
    - {name: shop, import_path: "shop:app"}
  rayClusterConfig:
    rayVersion: "2.54.0"
    enableInTreeAutoscaling: true
    headGroupSpec:
      template:
        spec:
          containers:
          - name: ray-head
            image: example.com/ray:2.54.0
