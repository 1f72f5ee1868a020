{{- /*
At installation this is an ordinary Job. A hook before it would find no Strimzi user, and one after it would never
start under --wait, since no service is ready until it has run. On an upgrade the user exists, so it can go first.
*/ -}}
{{- $program := (include "splitroute.programs" . | fromJson).migrate }}
{{- $pod := include "splitroute.pod" (list . $program) }}
{{- $isHook := and .Release.IsUpgrade .Values.migrate.beforeUpgrade }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job's pod cannot be changed, so another pod needs another name. */}}
  name: {{ $program.fullName }}{{ if not $isHook }}-{{ sha256sum $pod | trunc 8 }}{{ end }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "splitroute.labels" . | nindent 4 }}
  {{- if $isHook }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
spec:
  backoffLimit: 10
  activeDeadlineSeconds: {{ int .Values.migrate.deadlineSeconds }}
  template: {{- $pod | nindent 4 }}
