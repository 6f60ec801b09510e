# A job for Kubeflow's operator, and a schedule for it, small enough for the lab.
# The lab's image has no example jar, so the main class is one among Spark's jars that runs a line of Java.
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
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: report}
spec:
  type: Scala
  mode: cluster
  sparkVersion: 4.1.2
  image: lab.test/spark:a
  mainApplicationFile: spark-internal
  mainClass: org.codehaus.commons.compiler.samples.ScriptDemo
  arguments:
  - -te
  - java.lang.Exception
  - >-
    new org.apache.spark.api.java.JavaSparkContext();
    System.out.println("runs in image " + System.getenv("LAB_IMAGE")); Thread.sleep(10000);
  sparkConf: {spark.ui.showConsoleProgress: "false"}
  driver: {coreRequest: 50m, memory: 512m, serviceAccount: spark}
  executor: {coreRequest: 50m, memory: 512m, instances: 1}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: nightly}
spec:
  schedule: 0 3 * * *
  concurrencyPolicy: Forbid
  template:
    type: Scala
    mode: cluster
    sparkVersion: 4.1.2
    image: lab.test/spark:a
    mainApplicationFile: spark-internal
    mainClass: org.codehaus.commons.compiler.samples.ScriptDemo
    arguments:
    - -te
    - java.lang.Exception
    - >-
      new org.apache.spark.api.java.JavaSparkContext();
      System.out.println("runs in image " + System.getenv("LAB_IMAGE")); Thread.sleep(10000);
    sparkConf: {spark.ui.showConsoleProgress: "false"}
    driver: {coreRequest: 50m, memory: 512m, serviceAccount: spark}
    executor: {coreRequest: 50m, memory: 512m, instances: 1}
