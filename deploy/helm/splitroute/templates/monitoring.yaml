{{- $name := include "splitroute.name" . }}{{ $labels := include "splitroute.labels" . | fromYaml }}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}, labels: {{ merge (dict) .labels $labels | toJson }}}
spec:
  selector:
    matchLabels: {{- include "splitroute.selector" $ | nindent 6 }}
  podTargetLabels: [service]
  podMetricsEndpoints:
    # Some metrics carry the same `service` themselves, which would otherwise be renamed.
    - {port: probes, path: /metrics, interval: {{ .interval }}, honorLabels: true}
{{- end }}
{{- end }}
{{- with .Values.monitoring.rules }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}, labels: {{ merge (dict) .labels $labels | toJson }}}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
{{- $dashboards := .Values.monitoring.dashboards }}
{{- if $dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge (dict) $dashboards.labels $labels | toJson }}
  annotations: {{ toJson $dashboards.annotations }}
data:
  {{ $name }}-{{ base $path }}: {{ $.Files.Get $path | toJson }}
{{- end }}
{{- end }}
