{{/* A service account's binding to one of the chart's roles. */}}
{{- define "sparkops.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ .top.Release.Name }}-{{ .name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .top.Release.Name }}-{{ .role }}}
subjects:
- {kind: ServiceAccount, name: {{ .account }}, namespace: {{ .top.Release.Namespace }}}
{{- end }}

{{/* A CronJob, and the service account of its name. */}}
{{- define "sparkops.cronJob" }}
{{- $pod := .top.Values.cronJob }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .name }}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: {{ .name }}}
spec:
  schedule: {{ .job.schedule | quote }}
  {{- with .job.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      # With Forbid, a run that hangs would stop every later one. The next run takes up what this one leaves.
      activeDeadlineSeconds: {{ .job.activeDeadlineSeconds | default .deadline | int }}
      template:
        spec:
          serviceAccountName: {{ .name }}
          restartPolicy: Never
          imagePullSecrets: {{ $pod.imagePullSecrets | default list | toJson }}
          # No runAsUser: the image has one, and OpenShift gives its own.
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
          - name: sparkops
            image: {{ required "cronJob.image must name an image built from deploy/Dockerfile" $pod.image | quote }}
            args: {{ concat .args (.job.args | default list) | toJson }}
            resources: {{ toJson $pod.resources }}
            securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}
