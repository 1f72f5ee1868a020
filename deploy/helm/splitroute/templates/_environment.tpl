{{/* The settings that follow from other values, for a list of the root and a program. */}}
{{- define "splitroute.derivedSettings" -}}
{{- $root := first . }}{{ $program := last . }}{{ $kafka := $root.Values.kafka -}}
{{- $user := include "splitroute.kafkaUser" (list $root $program.name) | fromJson -}}
{{- $sasl := not (has $kafka.authentication (list "tls" "none")) -}}
{{- $certificate := eq $kafka.authentication "tls" -}}
SPLITROUTE_HOST: {{ $root.Values.listenAddress | quote }}
SPLITROUTE_PORT: "8000"
SPLITROUTE_PROBE_PORT: "9090"
SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS: {{ $kafka.bootstrapServers | quote }}
SPLITROUTE_TOPIC_PREFIX: {{ $kafka.topicPrefix | quote }}
SPLITROUTE_PARTITIONS: {{ $kafka.partitions | quote }}
SPLITROUTE_REPLICATION_FACTOR: {{ $kafka.replicationFactor | quote }}
SPLITROUTE_KAFKA_SECURITY_PROTOCOL: {{ if $sasl }}SASL_{{ end }}{{ $kafka.tls | ternary "SSL" "PLAINTEXT" }}
SPLITROUTE_KAFKA_SASL_MECHANISM: {{ $sasl | ternary (upper $kafka.authentication) "" | quote }}
SPLITROUTE_KAFKA_SASL_USERNAME: {{ $sasl | ternary $user.name "" | quote }}
SPLITROUTE_KAFKA_CERT_FILE: {{ $certificate | ternary "/run/splitroute/kafka-user/user.crt" "" | quote }}
SPLITROUTE_KAFKA_KEY_FILE: {{ $certificate | ternary "/run/splitroute/kafka-user/user.key" "" | quote }}
SPLITROUTE_STATE_DIR: /var/lib/splitroute
SPLITROUTE_GROUP_INSTANCE_ID: $(POD_NAME).$(POD_NAMESPACE)
SPLITROUTE_SESSION_TIMEOUT_S: {{ $kafka.sessionTimeoutSeconds | quote }}
SPLITROUTE_TRUSTED_PROXIES: {{ join "," $root.Values.trustedProxies | quote }}
SPLITROUTE_API_URL: http://{{ include "splitroute.name" $root }}-payments-api:8000
{{- with $root.Values.ingress.console.host }}
SPLITROUTE_CONSOLE_URL: https://{{ . }}
{{- end }}
{{- with $root.Values.ingress.webhooks.host }}
{{- /* The console would take it for its own address. */}}
SPLITROUTE_PUBLIC_URL: {{ eq $program.name "console" | ternary "" (print "https://" .) | quote }}
{{- end }}
{{- end }}

{{/* What a program mounts, by volume name: a `secret` or a `configMap`, its `keys`, and the `setting` that names it. */}}
{{- define "splitroute.files" -}}
{{- $root := first . }}{{ $program := last . }}{{ $files := dict -}}
{{- range $setting, $file := $root.Values.files -}}
  {{- if or (has $setting $program.settings) (and (eq $setting "PGSSLROOTCERT") $program.usesPostgres) -}}
    {{- $volume := trimPrefix "SPLITROUTE_" $setting | lower | replace "_" "-" -}}
    {{- $_ := set $files $volume (merge (dict "setting" $setting "keys" (compact (list $file.key))) $file) -}}
  {{- end -}}
{{- end -}}
{{- if and $program.usesKafka (eq $root.Values.kafka.authentication "tls") -}}
  {{- $user := include "splitroute.kafkaUser" (list $root $program.name) | fromJson -}}
  {{- $_ := set $files "kafka-user" (dict "secret" $user.secret "keys" (list "user.crt" "user.key")) -}}
{{- end -}}
{{- toJson $files -}}
{{- end }}

{{- define "splitroute.env" -}}
{{- $root := first . }}{{ $program := last . }}{{ $values := $root.Values -}}
{{- $derived := include "splitroute.derivedSettings" . | fromYaml -}}
{{- if $program.stateful }}
- {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
- {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
{{- end }}
{{- range $name := $program.settings }}
{{- if get $derived $name }}
- {name: {{ $name }}, value: {{ get $derived $name | quote }}}
{{- else if hasKey $values.settings $name }}
{{- $value := get $values.settings $name }}
{{- /* As JSON, a large number has no exponent. Kubernetes would expand $(NAME). */}}
- {name: {{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}}
{{- end }}
{{- end }}
{{- range $volume, $file := include "splitroute.files" . | fromJson }}
{{- if $file.setting }}
- {name: {{ $file.setting }}, value: {{ printf "/run/splitroute/%s/%s" $volume ($file.key | default "") | quote }}}
{{- end }}
{{- end }}
{{- range $name, $need := omit $program.secrets "SPLITROUTE_KAFKA_SASL_PASSWORD" }}
{{- $usual := dict "name" $values.existingSecret "key" $name "optional" (eq $need "optional") }}
- {name: {{ $name }}, valueFrom: {secretKeyRef: {{ get $values.secretRefs $name | default $usual | toJson }}}}
{{- end }}
{{- if and $program.usesKafka $derived.SPLITROUTE_KAFKA_SASL_USERNAME }}
{{- $user := include "splitroute.kafkaUser" (list $root $program.name) | fromJson }}
- {name: SPLITROUTE_KAFKA_SASL_PASSWORD, valueFrom: {secretKeyRef: {name: {{ quote $user.secret }}, key: password}}}
{{- end }}
{{- range $program.extraEnv }}
- {{ toJson . }}
{{- end }}
{{- end }}
