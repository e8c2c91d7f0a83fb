# One machine and one broker. Any user of the machine can connect to a container, so each server demands a secret.
name: allocledger

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

x-after-secrets: &after-secrets
  secrets: {condition: service_completed_successfully}

services:
  secrets:
    build: .
    user: root
    network_mode: none
    entrypoint: [sh, /make-secrets, /secrets]
    volumes: ["./deploy/make-secrets:/make-secrets:ro", "secrets:/secrets"]
    healthcheck: {disable: true}

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    depends_on: *after-secrets
    environment:
      KAFKA_OPTS: -Djava.security.auth.login.config=/secrets/kafka.jaas
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # A lone broker has no replica to recover from, so it flushes before it acknowledges.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data", "secrets:/secrets:ro"]
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092", --command-config, /secrets/kafka.properties]

  postgres:
    image: postgres:17.11
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 512mb
    depends_on: *after-secrets
    environment:
      POSTGRES_USER: allocledger
      POSTGRES_PASSWORD_FILE: /secrets/postgres.password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes: ["postgres:/var/lib/postgresql/data", "secrets:/secrets:ro"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --username=allocledger]

  ledger:
    build: .
    restart: unless-stopped
    command:
      - serve
      - --kafka=kafka:19092
      - --kafka-sasl=plain
      - --kafka-user=allocledger
      - --kafka-password-file=/secrets/kafka.password
      - --postgres=postgres://allocledger@postgres:5432/allocledger?sslmode=disable
      - --postgres-password-file=/secrets/postgres.password
      - --listen=0.0.0.0:8420
      - --tokens=/secrets/tokens.json
    volumes: ["secrets:/secrets:ro"]
    ports: ["127.0.0.1:8420:8420"]
    stop_grace_period: 30s
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8420/readyz"]

  # Prometheus has no login, and shows the clusters' totals to every user of the machine, so it starts only when asked for.
  prometheus:
    profiles: [monitoring]
    depends_on: *after-secrets
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
      - secrets:/secrets:ro
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

volumes:
  kafka:
  postgres:
  prometheus:
  secrets:
