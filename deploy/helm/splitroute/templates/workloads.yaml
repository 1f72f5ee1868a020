{{- range $name, $program := omit (include "splitroute.programs" . | fromJson) "migrate" }}
{{- $selector := include "splitroute.selectorOf" (list $ $name) | fromYaml | toJson }}
{{- $labels := merge (dict "service" $name) (include "splitroute.labels" $ | fromYaml) | toJson }}
---
apiVersion: apps/v1
kind: {{ .stateful | ternary "StatefulSet" "Deployment" }}
metadata: {name: {{ .fullName }}, namespace: {{ quote $.Release.Namespace }}, labels: {{ $labels }}}
spec:
  {{- if not .scaled }}
  replicas: {{ .replicas }}
  {{- end }}
  selector: {matchLabels: {{ $selector }}}
  minReadySeconds: 5
  template: {{- include "splitroute.pod" (list $ $program) | nindent 4 }}
  {{- if .stateful }}
  serviceName: {{ .fullName }}
  # One pod's long recovery must not hold back the start of the others. Updates still go one at a time.
  podManagementPolicy: Parallel
  # A volume is only a copy of what is in Kafka. One that is kept makes the next scale-up quick.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .storage.size }}}}
        {{- with .storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- else }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ .fullName }}, namespace: {{ quote $.Release.Namespace }}, labels: {{ $labels }}}
spec:
  selector: {matchLabels: {{ $selector }}}
  maxUnavailable: 1
  # While Kafka is away no pod is ready, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- if or .stateful .servesHttp }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .fullName }}, namespace: {{ quote $.Release.Namespace }}, labels: {{ $labels }}}
spec:
  selector: {{ $selector }}
  {{- if .stateful }}
  clusterIP: None
  {{- else }}
  ports: [{name: http, port: 8000, targetPort: http}]
  {{- end }}
{{- end }}
{{- end }}
