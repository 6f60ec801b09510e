# Set-up: No operator. Apply this, and start it with `rollout --operator absent`.
# Steps: `expose dashboard raycluster/nettle --host nettle.example.com --class balancer --allow-unauthenticated
#   --wait=false --annotation alb.ingress.kubernetes.io/certificate-arn=ARN`. Then add the annotation
#   listen-ports=[{"HTTPS":443}].
# Expected: https://nettle.example.com, since the balancer has a certificate.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: balancer}
spec: {controller: ingress.k8s.aws/alb}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: nettle}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
        - name: head
          image: registry.example.com/ray:2.54.0
