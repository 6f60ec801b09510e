apiVersion: v1
kind: ConfigMap
metadata: {name: sql-conf}
data:
  spark-defaults.conf: |
    spark.hive.server2.transport.mode=http
    spark.hive.server2.thrift.http.port=10001
    spark.hive.server2.thrift.http.path=sql
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sql-http}
spec:
  selector: {matchLabels: {app: sql-http}}
  template:
    metadata: {labels: {app: sql-http}}
    spec:
      containers:
      - name: server
        image: example.com/spark:4.1.2
        command: [/opt/spark/sbin/start-thriftserver.sh]
        env: [{name: SPARK_NO_DAEMONIZE, value: "true"}]
        volumeMounts: [{name: conf, mountPath: /opt/spark/conf}]
      volumes: [{name: conf, configMap: {name: sql-conf}}]
