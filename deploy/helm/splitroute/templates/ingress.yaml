{{- $webhookPaths := list "/api/v1/payment/webhook/razorpay" "/api/payment/webhook/razorpay" "/webhooks/payments/razorpay" }}
{{- $apiPaths := list }}
{{- range .Values.ingress.api.paths }}{{ $apiPaths = append $apiPaths (printf "/api/v1/%s" .) }}{{ end }}
{{- if has "payment" .Values.ingress.api.paths }}{{ $apiPaths = append $apiPaths "/api/payment" }}{{ end }}
{{- $doors := dict
  "webhooks" (dict "service" "webhook-ingress" "type" "Exact" "paths" $webhookPaths)
  "api" (dict "service" "payments-api" "type" "Prefix" "paths" $apiPaths)
  "console" (dict "service" "console" "type" "Prefix" "paths" (list "/")) }}
{{- range $name, $door := $doors }}
{{- $given := get $.Values.ingress $name }}
{{- if $given.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "splitroute.name" $ }}-{{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "splitroute.labels" $ | nindent 4 }}
  annotations: {{ toJson $given.annotations }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $given.host }}]
      {{- with $given.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $given.host }}
      http:
        paths:
          {{- range $door.paths }}
          - path: {{ . }}
            pathType: {{ $door.type }}
            backend: {service: {name: {{ include "splitroute.name" $ }}-{{ $door.service }}, port: {name: http}}}
          {{- end }}
{{- end }}
{{- end }}
