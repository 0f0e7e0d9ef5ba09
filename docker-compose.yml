name: ciliu

x-logging: &logging
  options: {max-size: 10m, max-file: "3"}

x-image: &image
  build: {context: ., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: *logging

x-environment: &environment
  CILIU_KAFKA: kafka:29092
  CILIU_HOST: 0.0.0.0
  CILIU_PORT: "8000"

x-service: &service
  <<: *image
  environment: *environment
  restart: unless-stopped
  stop_grace_period: 15s
  mem_limit: 1g
  depends_on:
    kafka: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python3
      - -c
      - import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['CILIU_PORT']), 4); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)
    interval: 10s
    timeout: 5s
    retries: 6
    start_period: 120s

services:
  init:
    <<: *image
    command: [ciliu, prepare, --secrets, /secrets]
    volumes: [secrets:/secrets]
    restart: "no"
    mem_limit: 256m

  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:29092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:29092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_RETENTION_MINUTES: "525600"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_HEAP_OPTS: -Xms512m -Xmx768m
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    restart: unless-stopped
    mem_limit: 1536m
    logging: *logging
    healthcheck:
      test: [CMD-SHELL, "KAFKA_HEAP_OPTS=-Xmx96m /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server kafka:29092 >/dev/null"]
      interval: 15s
      timeout: 15s
      retries: 8
      start_period: 60s

  counter:
    <<: *service
    command: [ciliu, run, counter]

  discoverer:
    <<: *service
    command: [ciliu, run, discoverer]
    environment:
      <<: *environment
      CILIU_DATA: /data
    volumes: [window:/data]
    mem_limit: 3g

  segmenter:
    <<: *service
    command: [ciliu, run, segmenter]

  tagger:
    <<: *service
    command: [ciliu, run, tagger]

  gateway:
    <<: *service
    command: [ciliu, run, gateway]
    environment:
      <<: *environment
      CILIU_DATA: /secrets
      CILIU_ALLOWED_HOSTS: gateway,host.docker.internal
    ports: ["127.0.0.1:8000:8000"]
    volumes: [secrets:/secrets:ro]
    mem_limit: 2g
    depends_on:
      init: {condition: service_completed_successfully}
      kafka: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped
    mem_limit: 512m
    logging: *logging
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      timeout: 5s
      retries: 6

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - secrets:/secrets:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped
    mem_limit: 512m
    logging: *logging
    depends_on:
      init: {condition: service_completed_successfully}
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      timeout: 5s
      retries: 12

  demo:
    <<: *image
    profiles: [demo]
    command: [sh, -c, "ciliu demo --texts | ciliu send"]
    environment: *environment
    restart: "no"
    mem_limit: 512m
    depends_on:
      gateway: {condition: service_healthy}

volumes:
  secrets:
  kafka:
  window:
  prometheus:
  grafana:
