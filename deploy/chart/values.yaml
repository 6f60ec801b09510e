# The cluster's defaults, by group; `kubectl sparkops setup defaults` lists the keys. For example:
#   dashboard:
#     enabled: true
#     urlFormat: "{{$appName}}.{{$appNamespace}}.ray.example.com"
#     tls: "{{$appName}}-tls"
#     auth: external
#     annotations:
#       cert-manager.io/cluster-issuer: internal
#       nginx.ingress.kubernetes.io/auth-url: https://sso.example.com/oauth2/auth
#   reconciler:
#     parallel: 8
defaults: {}

cronJob:
  enabled: false
  schedule: "*/2 * * * *"
  # expose gives every resource its address and restarts nothing. It calls each route that has an external login,
  # so its pod must reach the ingress controller. rollout also replaces stale pods. drain moves pods off the nodes that
  # are leaving, and keeps the PodDisruptionBudgets that defaults.drain.budgets asks for.
  command: expose
  args: []
  image: ""  # Required: one that you built with hack/image.sh.
  imagePullSecrets: []  # Each as {name: NAME}.
  activeDeadlineSeconds: null  # For one run: 600 for expose and 7200 for the others, unless given.
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 512Mi}

# Three more CronJobs, with cronJob's image and resources. Each also takes args, timeZone and activeDeadlineSeconds.
suspend:
  enabled: false
  schedule: "*/15 * * * *"
  idleFor: 2h
resume:  # Starts what suspend has stopped.
  enabled: false
  schedule: "0 7 * * 1-5"
recycle:  # Restarts old servers, within the maintenance window.
  enabled: false
  schedule: "0 * * * *"
  olderThan: 7d
