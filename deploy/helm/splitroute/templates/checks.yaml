{{- /* Renders nothing. It refuses what the values' schema cannot see to be wrong. */ -}}
{{- $release := .Files.Get "files/release.json" | fromJson }}
{{- $programs := include "splitroute.programs" . | fromJson }}
{{- $settings := list "PGSSLROOTCERT" }}{{ $secrets := list }}
{{- range $release.programs }}
  {{- $settings = concat $settings .settings }}{{ $secrets = concat $secrets (keys .secrets) }}
{{- end }}
{{- $derived := include "splitroute.derivedSettings" (list . $programs.migrate) | fromYaml }}
{{- range $name := concat (keys .Values.settings) (keys .Values.files) }}
  {{- if has $name $secrets }}{{ fail (printf "%s is a secret: put it in the Secret %s" $name $.Values.existingSecret) }}{{ end }}
  {{- if hasKey $derived $name }}{{ fail (printf "%s is set by the chart, from its other values" $name) }}{{ end }}
  {{- if not (has $name $settings) }}{{ fail (printf "no service has a setting named %s" $name) }}{{ end }}
  {{- if and (regexMatch "(_FILE|_DIR|ROOTCERT)$" $name) (hasKey $.Values.settings $name) }}
    {{- fail (printf "%s names a file: give it under `files`" $name) }}
  {{- end }}
{{- end }}
{{- range $name := keys .Values.secretRefs }}
  {{- if not (has $name (without $secrets "SPLITROUTE_KAFKA_SASL_PASSWORD")) }}
    {{- fail (printf "secretRefs.%s is not one of the secrets that it can name" $name) }}
  {{- end }}
{{- end }}
{{- range $name, $user := .Values.kafka.users }}
  {{- if not (hasKey $release.users $name) }}{{ fail (printf "kafka.users.%s is not one of %s" $name (keys $release.users | sortAlpha | join ", ")) }}{{ end }}
  {{- if and $.Values.strimzi.enabled $.Values.strimzi.users $user.secret }}
    {{- fail (printf "kafka.users.%s.secret cannot be chosen: Strimzi names the Secret after the user" $name) }}
  {{- end }}
{{- end }}

{{- if and (not .Values.kafka.tls) (or (has .Values.kafka.authentication (list "tls" "plain")) .Values.files.SPLITROUTE_KAFKA_CA_FILE) }}
  {{- fail "kafka.tls must be true with a Kafka authority's file, and with authentication by tls or plain" }}
{{- end }}
{{- with .Values.strimzi }}
  {{- if and .enabled (not .cluster) }}{{ fail "strimzi.cluster must name the Kafka resource" }}{{ end }}
  {{- if and .enabled .users (not (has $.Values.kafka.authentication (list "scram-sha-512" "tls"))) }}
    {{- fail "Strimzi's users need kafka.authentication to be scram-sha-512 or tls" }}
  {{- end }}
{{- end }}
{{- range $programs }}
  {{- if and .scaledOn (gt (int .replicas) (int $.Values.kafka.partitions)) }}
    {{- fail (printf "%s has more replicas than there are partitions, so some would be idle" .name) }}
  {{- end }}
{{- end }}

{{- $hosts := compact (list .Values.ingress.webhooks.host .Values.ingress.api.host .Values.ingress.console.host) }}
{{- if ne (len $hosts) (len (uniq $hosts)) }}{{ fail "the webhooks, the API and the console each need a host of their own" }}{{ end }}
{{- if and .Values.ingress.console.host (not $programs.console) }}{{ fail "ingress.console.host needs services.console.enabled" }}{{ end }}
{{- if and (or $programs.console .Values.ingress.api.host) (not .Values.trustedProxies) }}
  {{- fail "set trustedProxies to the pods' network, or the API takes all callers for one address and limits them together" }}
{{- end }}
