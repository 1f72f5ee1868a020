{{- if .Values.strimzi.enabled }}
{{- $release := .Files.Get "files/release.json" | fromJson }}{{ $kafka := .Values.kafka }}
{{- $labels := merge (dict "strimzi.io/cluster" .Values.strimzi.cluster) (include "splitroute.labels" . | fromYaml) | toJson }}
{{- range $name, $config := .Values.strimzi.topics | ternary $release.topics dict }}
{{- $_ := set $config "min.insync.replicas" (min (get $config "min.insync.replicas") $kafka.replicationFactor | toString) }}
---
apiVersion: {{ $.Values.strimzi.apiVersion }}
kind: KafkaTopic
metadata:
  name: {{ include "splitroute.name" $ }}-{{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ $labels }}
  # Strimzi deletes a topic with its resource, and these are the only record of the money.
  annotations: {helm.sh/resource-policy: keep, argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
spec:
  topicName: {{ printf "%s.%s" $kafka.topicPrefix $name | quote }}
  partitions: {{ $kafka.partitions }}
  replicas: {{ $kafka.replicationFactor }}
  config: {{ toJson $config }}
{{- end }}
{{- range $name, $rules := .Values.strimzi.users | ternary $release.users dict }}
{{- if or (ne $name "keda") $.Values.keda.enabled }}
---
apiVersion: {{ $.Values.strimzi.apiVersion }}
kind: KafkaUser
metadata:
  name: {{ (include "splitroute.kafkaUser" (list $ $name) | fromJson).name | quote }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ $labels }}
spec:
  authentication: {type: {{ $kafka.authentication }}}
  authorization:
    type: simple
    acls:
      {{- range $rules }}
      {{- $rule := split " " . }}
      - resource: {type: {{ $rule._0 }}, patternType: {{ $rule._1 }}, name: {{ print $kafka.topicPrefix $rule._3 | quote }}}
        operations: [{{ $rule._2 }}]
      {{- end }}
{{- end }}
{{- end }}
{{- end }}
