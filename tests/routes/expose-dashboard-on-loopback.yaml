# Set-up: No operator. Apply this, and start it with `rollout --operator absent`. There is a default IngressClass.
# Steps: `expose dashboard raycluster/juniper --host juniper.example.com --allow-unauthenticated`, then `doctor`.
# Expected: A warning or a refusal that names dashboard-host: no Service can reach a dashboard on 127.0.0.1.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: juniper}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {dashboard-host: 127.0.0.1}
    template:
      spec:
        containers:
        - name: head
          image: registry.example.com/ray:2.54.0
