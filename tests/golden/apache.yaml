---
apiVersion: v1
data:
  spark.properties: |
    spark.app.id=connect-0
    spark.authenticate=true
    spark.driver.blockManager.port=7079
    spark.driver.host=connect-0-driver-svc.default.svc
    spark.driver.port=7078
    spark.executor.instances=1
    spark.executor.memory=512m
    spark.io.encryption.enabled=true
    spark.kubernetes.authenticate.driver.serviceAccountName=spark
    spark.kubernetes.container.image=lab.test/spark\:a
    spark.kubernetes.driver.pod.name=connect-0-driver
    spark.kubernetes.driver.request.cores=50m
    spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
    spark.kubernetes.executor.label.spark.operator/spark-app-name=connect
    spark.kubernetes.executor.request.cores=50m
    spark.kubernetes.executor.useDriverPodIP=true
    spark.kubernetes.memoryOverheadFactor=0.1
    spark.kubernetes.namespace=default
    spark.kubernetes.resource.type=java
    spark.kubernetes.submitInDriver=true
    spark.master=k8s\://https\://kubernetes.default.svc
kind: ConfigMap
metadata:
  labels:
    spark-app-name: spark
    spark-app-selector: connect-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: connect
  name: connect-0-spark-drv-conf-map
  namespace: default
---
apiVersion: v1
kind: Service
metadata:
  labels:
    spark-app-name: spark
    spark-app-selector: connect-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: connect
  name: connect-0-driver-svc
  namespace: default
spec:
  clusterIP: None
  ports:
  - name: blockmanager
    port: 7079
    targetPort: 7079
  - name: driver-rpc-port
    port: 7078
    targetPort: 7078
  - appProtocol: grpc
    name: spark-connect
    port: 15002
    targetPort: 15002
  - name: spark-ui
    port: 4040
    targetPort: 4040
  selector:
    spark-app-name: spark
    spark-app-selector: connect-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: connect
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    spark-app-name: spark
    spark-app-selector: connect-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: connect
  name: connect-0-driver
  namespace: default
spec:
  containers:
  - args:
    - driver
    - --properties-file
    - /opt/spark/conf/spark.properties
    - --class
    - org.apache.spark.sql.connect.service.SparkConnectServer
    - spark-internal
    env:
    - name: SPARK_DRIVER_BIND_ADDRESS
      valueFrom:
        fieldRef:
          fieldPath: status.podIP
    - name: SPARK_USER
      value: spark
    - name: SPARK_LOCAL_DIRS
      value: /var/data/spark-local
    - name: SPARK_APPLICATION_ID
      value: connect-0
    - name: SPARK_CONF_DIR
      value: /opt/spark/conf
    image: lab.test/spark:a
    imagePullPolicy: IfNotPresent
    name: spark-kubernetes-driver
    ports:
    - containerPort: 7079
      name: blockmanager
    - containerPort: 7078
      name: driver-rpc-port
    - containerPort: 15002
      name: spark-connect
    - containerPort: 4040
      name: spark-ui
    resources:
      limits:
        memory: 1408Mi
      requests:
        cpu: 50m
        memory: 1408Mi
    securityContext:
      allowPrivilegeEscalation: false
    volumeMounts:
    - mountPath: /var/data/spark-local
      name: spark-local-dir-1
    - mountPath: /opt/spark/conf
      name: spark-conf-volume-driver
  restartPolicy: Never
  serviceAccountName: spark
  volumes:
  - emptyDir: {}
    name: spark-local-dir-1
  - configMap:
      name: connect-0-spark-drv-conf-map
    name: spark-conf-volume-driver
---
apiVersion: v1
kind: Pod
metadata:
  generateName: connect-exec-
  labels:
    spark-role: executor
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: connect
  namespace: default
spec:
  containers:
  - args:
    - executor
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
  serviceAccountName: spark
---
apiVersion: v1
data:
  spark.properties: |
    spark.app.id=job-0
    spark.authenticate=true
    spark.driver.blockManager.port=7079
    spark.driver.host=job-0-driver-svc.default.svc
    spark.driver.port=7078
    spark.executor.instances=1
    spark.executor.memory=512m
    spark.io.encryption.enabled=true
    spark.kubernetes.authenticate.driver.serviceAccountName=spark
    spark.kubernetes.container.image=lab.test/spark\:a
    spark.kubernetes.driver.pod.name=job-0-driver
    spark.kubernetes.driver.request.cores=50m
    spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
    spark.kubernetes.executor.label.spark.operator/spark-app-name=job
    spark.kubernetes.executor.request.cores=50m
    spark.kubernetes.executor.useDriverPodIP=true
    spark.kubernetes.memoryOverheadFactor=0.1
    spark.kubernetes.namespace=default
    spark.kubernetes.resource.type=java
    spark.kubernetes.submitInDriver=true
    spark.master=k8s\://https\://kubernetes.default.svc
kind: ConfigMap
metadata:
  labels:
    spark-app-name: spark
    spark-app-selector: job-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: job
  name: job-0-spark-drv-conf-map
  namespace: default
---
apiVersion: v1
kind: Service
metadata:
  labels:
    spark-app-name: spark
    spark-app-selector: job-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: job
  name: job-0-driver-svc
  namespace: default
spec:
  clusterIP: None
  ports:
  - name: blockmanager
    port: 7079
    targetPort: 7079
  - name: driver-rpc-port
    port: 7078
    targetPort: 7078
  - appProtocol: grpc
    name: spark-connect
    port: 15002
    targetPort: 15002
  - name: spark-ui
    port: 4040
    targetPort: 4040
  selector:
    spark-app-name: spark
    spark-app-selector: job-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: job
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    spark-app-name: spark
    spark-app-selector: job-0
    spark-role: driver
    spark-version: 4.1.2
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: job
  name: job-0-driver
  namespace: default
spec:
  containers:
  - args:
    - driver
    - --properties-file
    - /opt/spark/conf/spark.properties
    - --class
    - org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver
    - spark-internal
    - "-e"
    - select 6 * 7
    env:
    - name: SPARK_DRIVER_BIND_ADDRESS
      valueFrom:
        fieldRef:
          fieldPath: status.podIP
    - name: SPARK_USER
      value: spark
    - name: SPARK_LOCAL_DIRS
      value: /var/data/spark-local
    - name: SPARK_APPLICATION_ID
      value: job-0
    - name: SPARK_CONF_DIR
      value: /opt/spark/conf
    image: lab.test/spark:a
    imagePullPolicy: IfNotPresent
    name: spark-kubernetes-driver
    ports:
    - containerPort: 7079
      name: blockmanager
    - containerPort: 7078
      name: driver-rpc-port
    - containerPort: 15002
      name: spark-connect
    - containerPort: 4040
      name: spark-ui
    resources:
      limits:
        memory: 1408Mi
      requests:
        cpu: 50m
        memory: 1408Mi
    securityContext:
      allowPrivilegeEscalation: false
    volumeMounts:
    - mountPath: /var/data/spark-local
      name: spark-local-dir-1
    - mountPath: /opt/spark/conf
      name: spark-conf-volume-driver
  restartPolicy: Never
  serviceAccountName: spark
  volumes:
  - emptyDir: {}
    name: spark-local-dir-1
  - configMap:
      name: job-0-spark-drv-conf-map
    name: spark-conf-volume-driver
---
apiVersion: v1
kind: Pod
metadata:
  generateName: job-exec-
  labels:
    spark-role: executor
    spark.operator/name: spark-kubernetes-operator
    spark.operator/spark-app-name: job
  namespace: default
spec:
  containers:
  - args:
    - executor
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
  serviceAccountName: spark
