# Set-up: KubeRay 1.8 runs. Apply this with kubectl, and let KubeRay make the pods. The default IngressClass is
#   ingress-nginx's.
# Steps: `expose dashboard raycluster/ebony --host ebony.example.com`, which advises --port 8443. Add that, with
#   --wait=false.
# Expected: A route that speaks HTTPS to the sidecar, or a warning: its port is named https, and its flag is
#   --secure-listen-address.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: ebony}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
        - name: head
          image: registry.example.com/ray:2.54.0
        - name: kube-rbac-proxy
          image: registry.example.com/kube-rbac-proxy:1
          args: ["--secure-listen-address=0.0.0.0:8443", "--upstream=http://127.0.0.1:8265/"]
          ports: [{name: https, containerPort: 8443}]
