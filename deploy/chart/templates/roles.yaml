{{- range $role, $rules := .Files.Get "rules.yaml" | fromYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $.Release.Name }}-{{ $role }}}
rules:
{{ toYaml $rules }}
{{- end }}
