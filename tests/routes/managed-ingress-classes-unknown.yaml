# Set-up: No operator. Apply this, and start it with `rollout --operator absent`.
# Steps: `expose connect sparkconnect/maple --host maple.example.com --class eks-auto --allow-unauthenticated`, and
#   again with `--class aks-routing`.
# Expected: A profile for each: ALB's for EKS Auto Mode, and ingress-nginx's for AKS application routing.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: eks-auto}
spec: {controller: eks.amazonaws.com/alb}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: aks-routing}
spec: {controller: webapprouting.kubernetes.azure.com/nginx}
---
apiVersion: sparkoperator.k8s.io/v1alpha1
kind: SparkConnect
metadata: {name: maple}
spec:
  sparkVersion: 4.1.2
  image: registry.example.com/spark:4.1.2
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
