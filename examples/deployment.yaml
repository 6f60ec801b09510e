# A Spark Connect server with no operator, as Helm charts run it, small enough for the lab.
apiVersion: v1
kind: ServiceAccount
metadata: {name: spark}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: spark}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: spark}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: lake}
data:
  spark.properties: |
    spark.executor.instances 1
    spark.executor.memory 512m
    spark.kubernetes.executor.request.cores 50m
    spark.ui.port 4050
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lake}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: lake}
  template:
    metadata:
      labels: {app: lake, spark-version: 4.1.2}
    spec:
      serviceAccountName: spark
      terminationGracePeriodSeconds: 5
      containers:
      - name: server
        image: lab.test/spark:a
        command: [bash, -c]
        args:
        - >-
          exec /opt/spark/sbin/start-connect-server.sh
          --master k8s://https://$KUBERNETES_SERVICE_HOST
          --properties-file /conf/spark.properties
          --conf spark.driver.host=$(POD_IP)
          --conf spark.kubernetes.driver.pod.name=$(POD_NAME)
          --conf spark.kubernetes.namespace=$(POD_NAMESPACE)
          --conf spark.kubernetes.container.image=lab.test/spark:a
        env:
        - {name: SPARK_NO_DAEMONIZE, value: "true"}
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        resources:
          requests: {cpu: 50m}
        volumeMounts: [{name: conf, mountPath: /conf}]
      volumes: [{name: conf, configMap: {name: lake}}]
