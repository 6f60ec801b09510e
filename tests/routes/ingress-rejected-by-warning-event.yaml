# Set-up: No operator. Apply this, and start it with `rollout --operator absent`.
# Steps: `expose dashboard raycluster/larch --host larch.example.com --class balancer --allow-unauthenticated`. Record
#   a Warning Event on the Ingress, as a controller that rejects it would (reason FailedBuildModel), and publish no
#   address. Run the same `expose` again, then `status --probe` and `doctor`.
# Expected: "broken" at the controller, with the Event's message, and exit 1, as for a route that a Gateway rejects.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: balancer}
spec: {controller: ingress.k8s.aws/alb}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: larch}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
        - name: head
          image: registry.example.com/ray:2.54.0
