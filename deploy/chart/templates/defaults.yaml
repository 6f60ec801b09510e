apiVersion: v1
kind: ConfigMap
metadata: {name: kubectl-sparkops, namespace: kube-public}
data:
  formatVersion: "1"
  {{- range $group, $values := .Values.defaults }}
  {{- range $key, $value := $values }}
  {{ printf "%s.%s" $group $key | quote }}: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ .Release.Name }}-read-defaults, namespace: kube-public}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [kubectl-sparkops], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ .Release.Name }}-read-defaults, namespace: kube-public}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-read-defaults}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
