---
apiVersion: v1
data:
  executor-pod-template.yaml: |
    spec:
      containers:
      - env:
        - name: TIER
          value: gold
        name: spark-kubernetes-executor
kind: ConfigMap
metadata:
  labels:
    sparkoperator.k8s.io/connect-name: demo
    sparkoperator.k8s.io/created-by-spark-operator: "true"
  name: demo-conf
  namespace: default
---
apiVersion: v1
kind: Service
metadata:
  labels:
    sparkoperator.k8s.io/connect-name: demo
    sparkoperator.k8s.io/created-by-spark-operator: "true"
  name: demo-server
  namespace: default
spec:
  ports:
  - appProtocol: tcp
    name: driver-rpc
    port: 7078
    targetPort: 7078
  - appProtocol: tcp
    name: blockmanager
    port: 7079
    targetPort: 7079
  - appProtocol: http
    name: web-ui
    port: 4040
    targetPort: 4040
  - appProtocol: grpc
    name: spark-connect-server
    port: 15002
    targetPort: 15002
  selector:
    spark-role: connect-server
    sparkoperator.k8s.io/connect-name: demo
    sparkoperator.k8s.io/launched-by-spark-operator: "true"
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    spark-role: connect-server
    spark-version: 4.1.2
    sparkoperator.k8s.io/connect-name: demo
    sparkoperator.k8s.io/launched-by-spark-operator: "true"
  name: demo-server
  namespace: default
spec:
  containers:
  - args:
    - --conf
    - spark.driver.bindAddress=0.0.0.0
    - --conf
    - spark.driver.blockManager.port=7079
    - --conf
    - spark.driver.memory=1g
    - --conf
    - spark.driver.port=7078
    - --conf
    - spark.executor.cores=1
    - --conf
    - spark.executor.instances=1
    - --conf
    - spark.executor.memory=512m
    - --conf
    - spark.kubernetes.container.image=lab.test/spark:a
    - --conf
    - spark.kubernetes.driver.label.sparkoperator.k8s.io/connect-name=demo
    - --conf
    - spark.kubernetes.driver.label.sparkoperator.k8s.io/launched-by-spark-operator=true
    - --conf
    - spark.kubernetes.driver.label.team=data
    - --conf
    - spark.kubernetes.driver.pod.name=demo-server
    - --conf
    - spark.kubernetes.executor.container.image=lab.test/spark:a
    - --conf
    - spark.kubernetes.executor.label.sparkoperator.k8s.io/connect-name=demo
    - --conf
    - spark.kubernetes.executor.label.sparkoperator.k8s.io/launched-by-spark-operator=true
    - --conf
    - spark.kubernetes.executor.label.team=data
    - --conf
    - spark.kubernetes.executor.podNamePrefix=demo
    - --conf
    - spark.kubernetes.executor.podTemplateContainerName=spark-kubernetes-executor
    - --conf
    - spark.kubernetes.executor.podTemplateFile=/tmp/spark/executor-pod-template.yaml
    - --conf
    - spark.kubernetes.executor.request.cores=50m
    - --conf
    - spark.kubernetes.executor.useDriverPodIP=false
    - --conf
    - spark.kubernetes.namespace=default
    - --conf
    - spark.sql.shuffle.partitions=2
    command:
    - bash
    - "-c"
    - |
      [[ $POD_IP == *:* ]] && host="[$POD_IP]" || host=$POD_IP
      [[ $KUBERNETES_SERVICE_HOST == *:* ]] && api="[$KUBERNETES_SERVICE_HOST]" || api=$KUBERNETES_SERVICE_HOST
      exec "$SPARK_HOME/sbin/start-connect-server.sh" --master "k8s://https://$api:$KUBERNETES_SERVICE_PORT" "$@" --conf "spark.driver.host=$host"
    - spark-connect-server
    env:
    - name: POD_IP
      valueFrom:
        fieldRef:
          fieldPath: status.podIP
    - name: SPARK_NO_DAEMONIZE
      value: "true"
    image: lab.test/spark:a
    lifecycle:
      preStop:
        exec:
          command:
          - bash
          - "-c"
          - ${SPARK_HOME}/sbin/stop-connect-server.sh
    name: spark-kubernetes-driver
    readinessProbe:
      periodSeconds: 10
      tcpSocket:
        port: 15002
    startupProbe:
      failureThreshold: 30
      initialDelaySeconds: 5
      periodSeconds: 10
      tcpSocket:
        port: 15002
    volumeMounts:
    - mountPath: /tmp/spark/executor-pod-template.yaml
      name: spark-conf
      readOnly: true
      subPath: executor-pod-template.yaml
  serviceAccountName: spark
  volumes:
  - configMap:
      items:
      - key: executor-pod-template.yaml
        path: executor-pod-template.yaml
      name: demo-conf
    name: spark-conf
---
apiVersion: v1
kind: Pod
metadata:
  generateName: demo-exec-
  labels:
    spark-role: executor
    sparkoperator.k8s.io/connect-name: demo
    sparkoperator.k8s.io/launched-by-spark-operator: "true"
  namespace: default
spec:
  containers:
  - args:
    - executor
    env:
    - name: TIER
      value: gold
    image: lab.test/spark:a
    imagePullPolicy: IfNotPresent
    name: spark-kubernetes-executor
    resources:
      limits:
        memory: 896Mi
      requests:
        cpu: 50m
        memory: 896Mi
  restartPolicy: Never
