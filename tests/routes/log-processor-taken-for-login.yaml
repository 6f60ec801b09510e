# Set-up: No operator. Apply this, and start it with `rollout --operator absent`.
# Steps: `expose dashboard raycluster/hazel --host hazel.example.com`. Follow its advice, then run `status`.
# Expected: A refusal that offers --auth token. A log shipper is no login, though "processor" contains "sso".
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: hazel}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
        - name: head
          image: registry.example.com/ray:2.54.0
        - name: log-processor
          image: registry.example.com/shipper:3
          ports: [{name: stats, containerPort: 2020}]
