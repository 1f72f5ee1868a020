{{- define "splitroute.egressTo" -}}
{{- $ports := list }}{{ range uniq (last .) }}{{ $ports = append $ports (dict "port" (int .)) }}{{ end -}}
- {ports: {{ toJson $ports }}{{ with first . }}, to: {{ toJson . }}{{ end }}}
{{- end }}

{{- define "splitroute.ingressFrom" -}}
- {ports: [{port: {{ last . }}}]{{ with first . }}, from: {{ toJson . }}{{ end }}}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}{{ $settings := .Values.settings }}
{{- $programs := include "splitroute.programs" . | fromJson }}
{{- $kafkaPorts := toStrings $policy.kafka.ports }}
{{- range splitList "," .Values.kafka.bootstrapServers }}{{ $kafkaPorts = append $kafkaPorts (splitList ":" . | last) }}{{ end }}
{{- $internet := list
  (dict "ipBlock" (dict "cidr" "0.0.0.0/0" "except" (list "10.0.0.0/8" "100.64.0.0/10" "169.254.0.0/16" "172.16.0.0/12" "192.168.0.0/16")))
  (dict "ipBlock" (dict "cidr" "2000::/3")) }}
{{- $hosts := dict "webhook-ingress" .Values.ingress.webhooks.host "payments-api" .Values.ingress.api.host "console" .Values.ingress.console.host }}
{{- $console := list (dict "podSelector" (dict "matchLabels" (include "splitroute.selectorOf" (list . "console") | fromYaml))) }}
{{- $api := list (dict "podSelector" (dict "matchLabels" (include "splitroute.selectorOf" (list . "payments-api") | fromYaml))) }}
{{- $given := merge (dict) $settings .Values.files }}
{{- range $name, $program := $programs }}
{{- $internetPorts := list }}
{{- if has "RAZORPAY_BASE_URL" .settings }}{{ $internetPorts = list 443 }}{{ end }}
{{- range list "WEBHOOK_URL" "FCM_CREDENTIALS_FILE" "SMS_ACCOUNT_SID" "OIDC_ISSUER" }}
  {{- $setting := printf "SPLITROUTE_%s" . }}
  {{- if and (has $setting $program.settings) (get $given $setting) }}{{ $internetPorts = list 443 }}{{ end }}
{{- end }}
{{- if and (eq $name "console") $settings.SPLITROUTE_OIDC_ISSUER }}{{ $internetPorts = list 443 }}{{ end }}
{{- if and (has "SPLITROUTE_SCHEMA_REGISTRY_USERNAME" .settings) $settings.SPLITROUTE_SCHEMA_REGISTRY_URL }}{{ $internetPorts = list 443 }}{{ end }}
{{- if and (has "SPLITROUTE_SMTP_HOST" .settings) $settings.SPLITROUTE_SMTP_HOST }}
  {{- $internetPorts = concat $internetPorts (compact (list $settings.SPLITROUTE_SMTP_PORT) | default (list 465 587)) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .fullName }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "splitroute.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "splitroute.selectorOf" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if ne $name "migrate" }}
  ingress:
    {{ include "splitroute.ingressFrom" (list $policy.prometheus 9090) }}
    {{- if or (get $hosts $name) (has $name (list "webhook-ingress" "console")) }}
    {{ include "splitroute.ingressFrom" (list $policy.ingressController 8000) }}
    {{- end }}
    {{- if eq $name "payments-api" }}
    {{ include "splitroute.ingressFrom" (list $policy.apiClients 8000) }}
    {{- if $programs.console }}
    {{ include "splitroute.ingressFrom" (list $console 8000) }}
    {{- end }}
    {{- end }}
  {{- end }}
  egress:
    - {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]{{ with $policy.dns }}, to: {{ toJson . }}{{ end }}}
    {{- if .usesKafka }}
    {{ include "splitroute.egressTo" (list $policy.kafka.to $kafkaPorts) }}
    {{- end }}
    {{- if .usesPostgres }}
    {{ include "splitroute.egressTo" (list $policy.postgres.to ($policy.postgres.ports | default (list 5432))) }}
    {{- end }}
    {{- if eq $name "console" }}
    {{ include "splitroute.egressTo" (list $api (list 8000)) }}
    {{- end }}
    {{- with $internetPorts }}
    {{ include "splitroute.egressTo" (list $internet .) }}
    {{- end }}
    {{- range .extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
