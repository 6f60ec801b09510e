apiVersion: v1
kind: ConfigMap
metadata: {name: lake-conf}
data:
  spark.conf.in: |
    spark.master k8s://https://kubernetes.default.svc
    spark.driver.host ${POD_IP}
    spark.kubernetes.container.image example.com/spark:4.0.1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lake}
spec:
  selector: {matchLabels: {app: lake}}
  template:
    metadata: {labels: {app: lake}}
    spec:
      containers:
      - name: server
        image: example.com/spark:4.0.1
        command: [bash, -c]
        args:
        - envsubst < /conf/spark.conf.in > /tmp/spark.conf && /opt/spark/sbin/start-connect-server.sh --properties-file /tmp/spark.conf
        env:
        - {name: SPARK_NO_DAEMONIZE, value: "true"}
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        ports: [{name: connect, containerPort: 15002}, {name: ui, containerPort: 4040}]
        readinessProbe: {tcpSocket: {port: connect}}
        volumeMounts: [{name: conf, mountPath: /conf}]
      volumes: [{name: conf, configMap: {name: lake-conf}}]
