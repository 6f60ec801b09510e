{{- $table := .Files.Get "rules.yaml" | fromYaml }}
{{- range $role, $rules := omit $table "kinds" }}
{{- range $.Values.kinds }}
{{- if not (hasKey $table.kinds .) }}{{ fail (printf "kinds takes %s, and has %s" (keys $table.kinds | sortAlpha | join ", ") .) }}{{ end }}
{{- $rules = concat $rules (index $table.kinds . $role) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $.Release.Name }}-{{ $role }}}
rules:
{{ toYaml $rules }}
{{- end }}
