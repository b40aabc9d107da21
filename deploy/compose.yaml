# A site on one machine: two gateways, two replicas of the models, the store, NATS and Jaeger.
name: tertulia

x-environment: &environment
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4317

x-tertulia: &tertulia
  image: tertulia:0.1.0
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 20s
  configs: [{source: tertulia, target: /etc/tertulia/tertulia.toml}]
  volumes: [access:/access]
  healthcheck:
    # This port opens once the models are loaded.
    test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 7610))"]
    interval: 5s
    start_period: 5m

x-gateway: &gateway
  <<: *tertulia
  command: [serve, --config, /etc/tertulia/tertulia.toml, --only, gateway]
  environment:
    <<: *environment
    OTEL_SERVICE_NAME: gateway
    TERTULIA_BUS__NATS: tls://nats:4222
    TERTULIA_SERVICES__STORE: store:7600
    TERTULIA_SERVICES__RECOGNITION: models:7600
    TERTULIA_SERVICES__SYNTHESIS: models:7600
    TERTULIA_SERVICES__PARSER: models:7600
    TERTULIA_SERVICES__VISION: models:7600
    TERTULIA_SERVICES__SPEAKER: models:7600
  depends_on:
    store: {condition: service_healthy}
    models: {condition: service_healthy}

services:
  gateway-1:
    <<: *gateway
    ports: ["7600:7600"]
  gateway-2:
    <<: *gateway
    ports: ["7602:7600"]
  models:
    <<: *tertulia
    command: [serve, --config, /etc/tertulia/tertulia.toml, --only, "recognition,synthesis,parser,vision,speaker"]
    environment: {<<: *environment, OTEL_SERVICE_NAME: models}
    deploy: {replicas: 2}
  store:
    <<: *tertulia
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, --config, /etc/tertulia/tertulia.toml, --only, store]
    environment:
      <<: *environment
      OTEL_SERVICE_NAME: store
      TERTULIA_SERVICES__VISION: models:7600
      TERTULIA_SERVICES__SPEAKER: models:7600
    volumes: [access:/access, data:/data]
  nats:
    image: nats:2.15-alpine
    restart: unless-stopped
    command: [--config, /etc/tertulia/nats.conf]
    configs: [{source: nats, target: /etc/tertulia/nats.conf}]
    volumes: ["access:/access:ro"]
    depends_on:
      store: {condition: service_healthy}  # by then the certificate has been made
  jaeger:
    image: jaegertracing/jaeger:2.23.0
    restart: unless-stopped
    command: [--set=extensions.jaeger_storage.backends.some_storage.memory.max_traces=20000]
    ports: ["127.0.0.1:16686:16686"]

configs:
  tertulia: {file: kubernetes/tertulia.toml}
  nats: {file: kubernetes/nats.conf}

volumes:
  access:
  data:
