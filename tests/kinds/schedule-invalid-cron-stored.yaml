apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: often}
spec:
  schedule: "* * * * *"
  template:
    suspend: true    # Runs are made and never submitted, which is all that this needs.
    type: Scala
    mode: cluster
    sparkVersion: 4.1.2
    image: example.com/spark:4.1.2
    mainClass: com.example.Report
    mainApplicationFile: local:///opt/app.jar
    driver: {serviceAccount: default}
    executor: {instances: 1}
