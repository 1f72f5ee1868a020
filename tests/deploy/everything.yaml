# Values that turn on every part of the chart.
image: {repository: splitroute}
kafka: {bootstrapServers: "kafka.example.com:9093", partitions: 4}
trustedProxies: [10.244.0.0/16]
secretRefs:
  SPLITROUTE_DATABASE_URL: {name: postgres, key: uri}
settings:
  SPLITROUTE_WEBHOOK_URL: https://platform.example.com/hooks
  SPLITROUTE_SMTP_HOST: mail.example.com
  SPLITROUTE_SMTP_FROM: Example Eats <orders@example.com>
  SPLITROUTE_CAPTURE_AUTHORIZED: false
  SPLITROUTE_STANDBY_REPLICAS: 1
  RAZORPAY_CALLS_PER_SECOND: 1000000
files:
  SPLITROUTE_KAFKA_CA_FILE: {secret: kafka-ca, key: ca.crt}
  SPLITROUTE_NOTICE_TEMPLATES_DIR: {configMap: templates}
  PGSSLROOTCERT: {secret: postgres, key: ca.crt}
defaults: {antiAffinity: required, podLabels: {team: payments}, tolerations: [{key: payments, operator: Exists}]}
services:
  console: {enabled: true}
  refund-agent: {autoscaling: {enabled: false}, replicas: 1}
  notifier: {extraEgress: [{to: [{namespaceSelector: {}}], ports: [{port: 8080}]}]}
ingress:
  className: example
  webhooks: {host: webhooks.example.com, tlsSecret: webhooks}
  console: {host: console.example.com}
  api: {host: api.example.com}
strimzi: {enabled: true, cluster: main}
keda: {enabled: true}
monitoring: {podMonitor: {enabled: true}, rules: {enabled: true}, dashboards: {enabled: true}}
