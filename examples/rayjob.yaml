# A RayJob small enough for the lab.
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: train}
spec:
  entrypoint: python -c 'print("the answer is", 6 * 7)'
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      containers: [{name: submitter, image: "lab.test/ray:a"}]
  rayClusterSpec:
    rayVersion: 2.54.0
    headGroupSpec:
      rayStartParams: {num-cpus: "1", object-store-memory: "100000000"}
      template:
        spec:
          containers:
          - name: ray-head
            image: lab.test/ray:a
            resources:
              requests: {cpu: 50m}
              limits: {memory: 4Gi}
