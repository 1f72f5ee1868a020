{{- if .Values.keda.enabled }}
{{- $kafka := .Values.kafka }}{{ $name := printf "%s-keda" (include "splitroute.name" .) }}
{{- $labels := include "splitroute.labels" . | fromYaml | toJson }}
{{- $user := include "splitroute.kafkaUser" (list . "keda") | fromJson }}
{{- $sasl := get (dict "scram-sha-512" "scram_sha512" "scram-sha-256" "scram_sha256" "plain" "plaintext") $kafka.authentication }}
{{- $secrets := list }}{{ $plain := dict "tls" ($kafka.tls | ternary "enable" "disable") }}{{ $configMaps := list }}
{{- if $sasl }}
  {{- $plain = merge $plain (dict "sasl" $sasl "username" $user.name) }}
  {{- $secrets = list (dict "parameter" "password" "name" $user.secret "key" "password") }}
{{- else if eq $kafka.authentication "tls" }}
  {{- $secrets = list (dict "parameter" "cert" "name" $user.secret "key" "user.crt") (dict "parameter" "key" "name" $user.secret "key" "user.key") }}
{{- end }}
{{- range keys $plain | sortAlpha }}{{ $configMaps = append $configMaps (dict "parameter" . "name" $name "key" .) }}{{ end }}
{{- with .Values.files.SPLITROUTE_KAFKA_CA_FILE }}
  {{- $authority := dict "parameter" "ca" "name" (.secret | default .configMap) "key" .key }}
  {{- if .secret }}{{ $secrets = append $secrets $authority }}{{ else }}{{ $configMaps = append $configMaps $authority }}{{ end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}, labels: {{ $labels }}}
data: {{ toJson $plain }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}, labels: {{ $labels }}}
spec:
  configMapTargetRef: {{ toJson $configMaps }}
  secretTargetRef: {{ toJson $secrets }}
{{- range include "splitroute.programs" . | fromJson }}
{{- if .scaled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: {{ .fullName }}, namespace: {{ quote $.Release.Namespace }}, labels: {{ $labels }}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{ .stateful | ternary "StatefulSet" "Deployment" }}, name: {{ .fullName }}}
  # Never none: timers and retries make no lag that would wake a service.
  minReplicaCount: {{ max 1 .replicas }}
  maxReplicaCount: {{ min $kafka.partitions (max .replicas .autoscaling.maxReplicas) }}
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change is a rebalance, whose own lag must not set off the next.
      behavior:
        scaleUp: {stabilizationWindowSeconds: 180, policies: [{type: Pods, value: 2, periodSeconds: 300}]}
        scaleDown: {stabilizationWindowSeconds: 3600, policies: [{type: Pods, value: 1, periodSeconds: 1800}]}
  triggers:
    - type: kafka
      authenticationRef: {name: {{ $name }}}
      metadata:
        bootstrapServers: {{ nospace $kafka.bootstrapServers | quote }}
        consumerGroup: {{ printf "%s.%s" $kafka.topicPrefix .name | quote }}
        topic: {{ printf "%s.%s" $kafka.topicPrefix .scaledOn | quote }}
        lagThreshold: {{ int .autoscaling.lagRecords | quote }}
        offsetResetPolicy: earliest
        # A partition that does not move is waiting for something that more replicas would not bring.
        excludePersistentLag: "true"
{{- end }}
{{- end }}
{{- end }}
