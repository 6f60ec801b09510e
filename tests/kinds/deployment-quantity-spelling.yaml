apiVersion: apps/v1
kind: Deployment
metadata: {name: lake}
spec:
  replicas: 1
  selector: {matchLabels: {app: lake}}
  template:
    metadata: {labels: {app: lake}}
    spec:
      containers:
      - name: server
        image: example.com/spark:4.1.2
        command: [/opt/spark/sbin/start-connect-server.sh]
        env: [{name: SPARK_NO_DAEMONIZE, value: "true"}]
        resources:
          requests: {cpu: 2, memory: 2048Mi}
          limits: {cpu: 2000m}
