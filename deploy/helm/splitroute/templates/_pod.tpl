{{/* A pod template, for a list of the root and a program. */}}
{{- define "splitroute.pod" -}}
{{- $root := first . }}{{ $program := last . }}{{ $image := $root.Values.image -}}
{{- $isJob := eq $program.name "migrate" -}}
{{- $files := include "splitroute.files" . | fromJson -}}
{{- $selector := include "splitroute.selectorOf" (list $root $program.name) | fromYaml -}}
metadata:
  labels: {{ merge (dict) $selector (include "splitroute.labels" $root | fromYaml) $program.podLabels | toJson }}
  {{- with $program.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  # A Service named splitroute would otherwise set SPLITROUTE_PORT.
  enableServiceLinks: false
  {{- with $image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $name := list "nodeSelector" "tolerations" "priorityClassName" }}
  {{- with get $program $name }}
  {{ $name }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- if $isJob }}
  restartPolicy: OnFailure
  {{- else }}
  # An agent may take 20 s to end its calls, 10 s to save its state and 10 s to leave Kafka.
  terminationGracePeriodSeconds: 60
  affinity:
    podAntiAffinity:
      {{- if eq $program.antiAffinity "required" }}
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {{ toJson $selector }}}}
      {{- end }}
      preferredDuringSchedulingIgnoredDuringExecution:
        {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
        - weight: {{ $weight }}
          podAffinityTerm: {topologyKey: {{ $key }}, labelSelector: {matchLabels: {{ toJson $selector }}}}
        {{- end }}
  {{- end }}
  containers:
    - name: {{ $program.name }}
      image: {{ printf "%s:%s" $image.repository ($image.tag | default $root.Chart.AppVersion) }}{{ with $image.digest }}@{{ . }}{{ end }}
      imagePullPolicy: {{ $image.pullPolicy }}
      args: {{ $isJob | ternary (list "migrate") (list "serve" $program.name) | toJson }}
      env: {{- include "splitroute.env" . | trim | nindent 8 }}
      resources: {{ toJson $program.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      terminationMessagePolicy: FallbackToLogsOnError
      {{- if not $isJob }}
      ports:
        - {name: probes, containerPort: 9090}
        {{- if $program.servesHttp }}
        - {name: http, containerPort: 8000}
        {{- end }}
      # /healthz answers during a recovery and an outage alike, so no limit here depends on the size of the state.
      startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 90}
      livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 12}
      readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 3, timeoutSeconds: 3, failureThreshold: 3}
      {{- end }}
      {{- if $program.servesHttp }}
      # Requests still arrive until every proxy has heard that the pod is going.
      lifecycle: {preStop: {sleep: {seconds: 5}}}
      {{- end }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if $program.stateful }}
        - {name: state, mountPath: /var/lib/splitroute}
        {{- end }}
        {{- range $volume, $_ := $files }}
        - {name: {{ $volume }}, mountPath: /run/splitroute/{{ $volume }}, readOnly: true}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {sizeLimit: 256Mi}}
    {{- range $volume, $file := $files }}
    - name: {{ $volume }}
      {{- if $file.secret }}
      secret:
        secretName: {{ quote $file.secret }}
      {{- else }}
      configMap:
        name: {{ quote $file.configMap }}
      {{- end }}
        defaultMode: 288  # 0440
        {{- with $file.keys }}
        items:
          {{- range . }}
          - {key: {{ quote . }}, path: {{ quote . }}}
          {{- end }}
        {{- end }}
    {{- end }}
{{- end }}
