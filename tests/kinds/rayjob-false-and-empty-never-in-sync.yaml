apiVersion: ray.io/v1
kind: RayJob
metadata: {name: train}
spec:
  submissionMode: InteractiveMode
  jobId: ""
  shutdownAfterJobFinishes: false
  rayClusterSpec:
    headGroupSpec:
      template:
        spec:
          containers:
          - {name: ray-head, image: "example.com/ray:2.54.0"}
