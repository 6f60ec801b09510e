apiVersion: ray.io/v1
kind: RayService
metadata: {name: llm}
spec:
  serveConfigV2: |
    applications:
    - name: models
      import_path: ray.serve.llm:build_openai_app
      route_prefix: /
      args:
        llm_configs:
        - model_loading_config:
            model_id: tiny-chat
            model_source: example/tiny-chat-instruct
          accelerator_type: L4
          engine_kwargs:
            max_num_batched_tokens: 8192
            max_model_len: 4096
            tensor_parallel_size: 2
            gpu_memory_utilization: 0.85
            enable_prefix_caching: true
            enable_chunked_prefill: true
          deployment_config:
            max_ongoing_requests: 32
            autoscaling_config:
              min_replicas: 1
              max_replicas: 4
  rayClusterConfig:
    headGroupSpec:
      template:
        spec:
          containers:
          - {name: ray-head, image: "example.com/ray:2.54.0"}
