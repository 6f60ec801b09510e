{{- /* The chart has only the keys in its values. `setup defaults` may have others, so the ConfigMap is never deleted. */}}
{{- $data := dict }}
{{- range $group, $values := .Values.defaults }}
{{- range $key, $value := $values }}
{{- $_ := set $data (printf "%s.%s" $group $key) (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- end }}
{{- $owner := lookup "v1" "ConfigMap" "kube-public" "kubectl-sparkops" | dig "metadata" "annotations" "meta.helm.sh/release-name" "" }}
{{- if or $data (eq $owner .Release.Name) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubectl-sparkops
  namespace: kube-public
  annotations:
    helm.sh/resource-policy: keep
    kubectl-sparkops/chart-keys: {{ keys $data | sortAlpha | join "," | quote }}
data: {{ set $data "formatVersion" "1" | toJson }}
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
