{{- with .Values.cronJob }}
{{- if .enabled }}
{{- $name := $.Release.Name }}
{{- $exposes := eq .command "expose" }}
{{- $args := get (dict "expose" (list "expose" "-A" "--wait=false") "rollout" (list "rollout" "-A") "drain" (list "drain" "--cordoned")) .command }}
{{- if not $args }}{{ fail "cronJob.command must be expose, rollout or drain" }}{{ end }}
{{- include "sparkops.binding" (dict "top" $ "name" .command "account" $name "role" ($exposes | ternary "exposer" "operator")) }}
{{- if eq .command "drain" }}
{{- include "sparkops.binding" (dict "top" $ "name" "node-reader" "account" $name "role" "node-reader") }}
{{- end }}
{{- include "sparkops.cronJob" (dict "top" $ "name" $name "job" . "args" $args "deadline" ($exposes | ternary 600 7200)) }}
{{- end }}
{{- end }}

{{- $idleFor := printf "--idle-for=%v" .Values.suspend.idleFor }}
{{- $olderThan := printf "--older-than=%v" .Values.recycle.olderThan }}
{{- range $command, $args := dict "suspend" (list "suspend" "-A" $idleFor) "resume" (list "resume" "-A") "recycle" (list "rollout" "restart" "-A" $olderThan) }}
{{- $job := get $.Values $command }}
{{- if $job.enabled }}
{{- $name := printf "%s-%s" $.Release.Name $command }}
{{- include "sparkops.binding" (dict "top" $ "name" $command "account" $name "role" "operator") }}
{{- include "sparkops.cronJob" (dict "top" $ "name" $name "job" $job "args" $args "deadline" 7200) }}
{{- end }}
{{- end }}
