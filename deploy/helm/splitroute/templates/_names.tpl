{{/* Short enough for a stateful set's revision label after the longest service's name. */}}
{{- define "splitroute.name" -}}
{{- $name := contains "splitroute" .Release.Name | ternary .Release.Name (printf "%s-splitroute" .Release.Name) -}}
{{- if gt (len $name) 36 }}{{ fail (printf "%s is longer than 36 characters: choose a shorter release name" $name) }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "splitroute.selector" -}}
app.kubernetes.io/name: splitroute
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "splitroute.labels" -}}
{{ include "splitroute.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* These two take a list of the root and a service's name. */}}
{{- define "splitroute.selectorOf" -}}
{{ include "splitroute.selector" (first .) }}
service: {{ last . }}
{{- end }}

{{- define "splitroute.kafkaUser" -}}
{{- $usual := printf "%s-%s" (include "splitroute.name" (first .)) (last .) -}}
{{- $given := get (first .).Values.kafka.users (last .) | default dict -}}
{{- dict "name" ($given.name | default $usual) "secret" ($given.secret | default $given.name | default $usual) | toJson -}}
{{- end }}

{{/* Each enabled service, and `migrate`: its values over the defaults, with what files/release.json says that it reads. */}}
{{- define "splitroute.programs" -}}
{{- $programs := dict -}}
{{- $given := merge (dict) .Values.settings .Values.files -}}
{{- $tellsPeople := or $given.SPLITROUTE_FCM_CREDENTIALS_FILE $given.SPLITROUTE_SMTP_HOST $given.SPLITROUTE_SMS_ACCOUNT_SID -}}
{{- range $name, $reads := (.Files.Get "files/release.json" | fromJson).programs -}}
  {{- $own := eq $name "migrate" | ternary (dict "enabled" true "resources" $.Values.migrate.resources) (get $.Values.services $name) -}}
  {{- $program := mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $own) $reads -}}
  {{- if and (eq $name "notifier") (not $tellsPeople) -}}
    {{- $_ := set $program "secrets" (omit $program.secrets "SPLITROUTE_DATABASE_URL" "SPLITROUTE_ENCRYPTION_KEYS") -}}
  {{- end -}}
  {{- $_ := set $program "name" $name -}}
  {{- $_ := set $program "fullName" (printf "%s-%s" (include "splitroute.name" $) $name) -}}
  {{- $_ := set $program "stateful" (has "SPLITROUTE_STATE_DIR" $reads.settings) -}}
  {{- $_ := set $program "usesKafka" (has "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS" $reads.settings) -}}
  {{- $_ := set $program "usesPostgres" (hasKey $program.secrets "SPLITROUTE_DATABASE_URL") -}}
  {{- $_ := set $program "servesHttp" (has $name (list "webhook-ingress" "payments-api" "console")) -}}
  {{- $_ := set $program "scaled" (and $.Values.keda.enabled $program.autoscaling.enabled (ne $reads.scaledOn "")) -}}
  {{- if $program.enabled }}{{ $_ := set $programs $name $program }}{{ end -}}
{{- end -}}
{{- toJson $programs -}}
{{- end }}
