# Set-up: Kubeflow's operator 2.6.1 runs. Apply this with kubectl, and let the operator make the server. There is a
#   default IngressClass.
# Steps: `expose ui sparkconnect/beech --host beech.example.com --wait=false`.
# Expected: A route to the TLS port, or a warning: with spark.ssl.ui.enabled, port 4040 only redirects to 4440.
apiVersion: sparkoperator.k8s.io/v1alpha1
kind: SparkConnect
metadata: {name: beech}
spec:
  sparkVersion: 4.1.2
  image: registry.example.com/spark:4.1.2
  sparkConf:
    spark.ssl.ui.enabled: "true"
    spark.ssl.ui.port: "4440"
    spark.ssl.ui.keyStore: /etc/trust/ui.p12
  server:
    template:
      spec:
        containers:
        - name: spark-kubernetes-driver
  executor:
    instances: 0
    template:
      spec:
        containers:
        - name: spark-kubernetes-executor
          env: [{name: SHIFT, value: day}]
