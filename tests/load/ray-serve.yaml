# A Ray cluster for load_ray.py, with a Serve application and a job on every node's path.
apiVersion: v1
kind: ConfigMap
metadata: {name: code}
data:
  hello.py: |
    import os, time
    from ray import serve

    @serve.deployment(num_replicas=2, ray_actor_options={"num_cpus": 0.1})
    def hello():
        time.sleep(0.02)
        return os.environ["LAB_IMAGE"]

    app = hello.bind()
  tasks.py: |
    import os, sys, time
    import ray

    @ray.remote(max_retries=0, scheduling_strategy="SPREAD")
    def short():
        time.sleep(1)

    done, failed, pending = 0, 0, []
    while not os.path.exists(sys.argv[1]):
        pending += [short.remote() for _ in range(2 - len(pending))]
        (ended,), pending = ray.wait(pending)
        try:
            ray.get(ended)
            done += 1
        except ray.exceptions.RayError:
            failed += 1
        print("tasks", done + failed, failed, flush=True)
    sys.exit(failed > 0)
  actors.py: |
    import time
    import ray

    @ray.remote(num_cpus=1, max_restarts=-1, max_task_retries=-1, scheduling_strategy="SPREAD")
    class Counter:
        count = 0

        def add(self):
            self.count += 1
            return self.count

    counters = [Counter.remote() for _ in range(2)]
    for count in range(1, 61):
        assert ray.get([counter.add.remote() for counter in counters]) == [count, count]
        print("counting", flush=True)
        time.sleep(1)
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: demo}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {num-cpus: "0", object-store-memory: "100000000"}
    template:
      spec:
        volumes: &volumes [{name: code, configMap: {name: code}}]
        containers:
        - name: ray-head
          image: lab.test/ray:a
          env: &env [{name: PYTHONPATH, value: /code}]
          volumeMounts: &mounts [{name: code, mountPath: /code}]
          resources: {requests: {cpu: 400m}, limits: {memory: 3Gi}}
  workerGroupSpecs:
  - groupName: cpu
    replicas: 2
    minReplicas: 0
    maxReplicas: 4
    rayStartParams: {num-cpus: "3", object-store-memory: "100000000"}
    template:
      spec:
        volumes: *volumes
        containers:
        - name: ray-worker
          image: lab.test/ray:a
          env: *env
          volumeMounts: *mounts
          resources: {requests: {cpu: 50m}, limits: {memory: 1Gi}}
