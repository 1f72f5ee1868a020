# Everything on one machine, for trying splitroute with Razorpay's test keys. One broker is no place for real money.
# Put the settings below in deploy/.env, and then: docker compose -f deploy/compose.yaml up --build
name: splitroute

x-kafka: &kafka
  SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS: kafka:9092
  SPLITROUTE_PARTITIONS: "2"
  SPLITROUTE_REPLICATION_FACTOR: "1"
x-probes: &probes
  SPLITROUTE_PROBE_PORT: "9090"
x-database: &database
  SPLITROUTE_DATABASE_URL: postgresql://splitroute:${POSTGRES_PASSWORD:?use openssl rand -hex 24}@postgres/splitroute
x-encryption: &encryption
  SPLITROUTE_ENCRYPTION_KEYS: ${SPLITROUTE_ENCRYPTION_KEYS:?use openssl rand -base64 32}
x-razorpay: &razorpay
  RAZORPAY_KEY_ID: ${RAZORPAY_KEY_ID:?from Razorpay's dashboard}
  RAZORPAY_KEY_SECRET: ${RAZORPAY_KEY_SECRET:?from Razorpay's dashboard}
x-signing: &signing
  SPLITROUTE_WEBHOOK_SECRET: ${SPLITROUTE_WEBHOOK_SECRET:-}

x-container: &container
  image: splitroute:local
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9090/readyz', timeout=3)"]
    interval: 10s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]
      interval: 15s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: splitroute
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?use openssl rand -hex 24}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, splitroute]
      interval: 5s
      start_period: 60s

  migrate:
    <<: *container
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [migrate]
    environment: {<<: [*kafka, *database]}
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  webhook-ingress:
    <<: *service
    command: [serve, webhook-ingress]
    ports: ["127.0.0.1:8001:8000"]
    environment:
      <<: [*kafka, *probes, *encryption]
      RAZORPAY_WEBHOOK_SECRET: ${RAZORPAY_WEBHOOK_SECRET:?the one given to Razorpay with the webhook}

  payments-api:
    <<: *service
    command: [serve, payments-api]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: [*kafka, *probes, *database, *encryption, *razorpay]
      SPLITROUTE_API_KEY: ${SPLITROUTE_API_KEY:?use openssl rand -hex 24}

  split-engine:
    <<: *service
    command: [serve, split-engine]
    environment: {<<: [*kafka, *probes]}
    volumes: ["split-engine:/var/lib/splitroute"]

  transfer-agent:
    <<: *service
    command: [serve, transfer-agent]
    environment: {<<: [*kafka, *probes, *database, *encryption, *razorpay]}
    volumes: ["transfer-agent:/var/lib/splitroute"]

  refund-agent:
    <<: *service
    command: [serve, refund-agent]
    environment:
      <<: [*kafka, *probes, *razorpay, *signing]
      SPLITROUTE_WALLET_CALLBACK_URL: ${SPLITROUTE_WALLET_CALLBACK_URL:-}
    volumes: ["refund-agent:/var/lib/splitroute"]

  notifier:
    <<: *service
    command: [serve, notifier]
    environment:
      <<: [*kafka, *probes, *database, *encryption, *signing]
      SPLITROUTE_WEBHOOK_URL: ${SPLITROUTE_WEBHOOK_URL:-}
    volumes: ["notifier:/var/lib/splitroute"]

  ledger:
    <<: *service
    command: [serve, ledger]
    environment: {<<: [*kafka, *probes, *database, *razorpay]}

  console:
    <<: *service
    command: [serve, console]
    ports: ["127.0.0.1:8002:8000"]
    environment:
      <<: *probes
      SPLITROUTE_API_URL: http://payments-api:8000
      SPLITROUTE_CONSOLE_URL: http://localhost:8002

volumes: {kafka: {}, postgres: {}, split-engine: {}, transfer-agent: {}, refund-agent: {}, notifier: {}}
