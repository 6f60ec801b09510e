# Set-up: No operator. Apply this, and start it with `rollout --operator absent`. The default IngressClass is
#   ingress-nginx's.
# Steps: `expose client raycluster/ivy --host ivy.example.com --allow-unauthenticated`, then `doctor`.
# Expected: A warning or a refusal: with RAY_USE_TLS=1 the client port speaks TLS, and the route speaks plain gRPC to
#   it.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: ivy}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
        - name: head
          image: registry.example.com/ray:2.54.0
          env:
          - {name: RAY_USE_TLS, value: "1"}
          - {name: RAY_TLS_SERVER_CERT, value: /etc/trust/tls.crt}
          - {name: RAY_TLS_SERVER_KEY, value: /etc/trust/tls.key}
          - {name: RAY_TLS_CA_CERT, value: /etc/trust/ca.crt}
