# docs/deployment.md explains these. Kafka, PostgreSQL and every Secret are yours to provide.

image:
  repository: ""  # needed: where you pushed deploy/Dockerfile's image
  tag: ""  # the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Its keys are the settings' names. Each service is given only those that it reads.
existingSecret: splitroute
# For one that is kept elsewhere, as in SPLITROUTE_DATABASE_URL: {name: postgres-app, key: uri}
secretRefs: {}
# Any other setting, by name. It goes to the services that read it. An unknown name or a secret is refused.
settings: {}
# Settings that name a file or, without `key`, a folder. Each comes from a `secret` or a `configMap`, as in
# SPLITROUTE_FCM_CREDENTIALS_FILE: {secret: firebase, key: key.json}
files: {}
# The networks of the console's and the ingress controller's pods, whose X-Forwarded-For the API believes.
trustedProxies: []
listenAddress: 0.0.0.0  # "::" in an IPv6 cluster

kafka:
  bootstrapServers: ""  # needed
  topicPrefix: splitroute
  partitions: 12  # fixed at installation
  replicationFactor: 3
  tls: true
  authentication: scram-sha-512  # or scram-sha-256, plain, tls, none
  # A user is named RELEASE-SERVICE. Its Secret has the same name, and holds `password`, or `user.crt` and `user.key`.
  # For other names: ledger: {name: books, secret: books-kafka}
  users: {}
  # How long a stopped pod of a stateful set keeps its partitions.
  sessionTimeoutSeconds: 45

migrate:
  # Whether an upgrade waits for the job before it changes anything. An installation never does.
  beforeUpgrade: true
  deadlineSeconds: 900
  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}

# Any of these can also be set for one service, below.
defaults:
  enabled: true
  replicas: 2
  antiAffinity: preferred  # or required
  storage: {size: 5Gi, className: ""}
  autoscaling: {enabled: true, maxReplicas: 6, lagRecords: 2000}  # with keda.enabled; `replicas` is then the least
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraEgress: []  # network policy rules, as for a platform inside the cluster

services:
  webhook-ingress:
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
  payments-api:
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  split-engine:
    resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
    storage: {size: 20Gi}
  transfer-agent:
    resources: {requests: {cpu: 150m, memory: 256Mi}, limits: {memory: 1Gi}}
  refund-agent:
    resources: {requests: {cpu: 50m, memory: 256Mi}, limits: {memory: 1Gi}}
  notifier:
    resources: {requests: {cpu: 350m, memory: 256Mi}, limits: {memory: 1Gi}}
  ledger:
    resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
  console:
    enabled: false
    resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 512Mi}}

# Each is exposed once it has a host, and no two may share one.
ingress:
  className: ""
  webhooks: {host: "", tlsSecret: "", annotations: {}}
  console: {host: "", tlsSecret: "", annotations: {}}
  api:
    host: ""
    tlsSecret: ""
    annotations: {}
    # What may follow /api/v1/. Staff reach the other routes through the console, or `kubectl port-forward`.
    paths: [orders, quotes, payment, restaurants, drivers, delivery-man, vendor]

networkPolicy:
  enabled: true
  # Each list holds network policy peers. An empty one means any address.
  ingressController: []
  apiClients: [{podSelector: {}}]
  prometheus: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  dns: []
  kafka: {to: [], ports: []}  # besides the ports in kafka.bootstrapServers
  postgres: {to: [], ports: [5432]}

strimzi:
  enabled: false
  cluster: ""  # the Kafka resource, whose entity operator must watch this namespace
  apiVersion: kafka.strimzi.io/v1  # or kafka.strimzi.io/v1beta2, for an earlier Strimzi
  topics: true
  users: true

keda:
  enabled: false

monitoring:
  podMonitor: {enabled: false, interval: 30s, labels: {}}
  rules: {enabled: false, labels: {}}
  dashboards: {enabled: false, labels: {grafana_dashboard: "1"}, annotations: {}}
