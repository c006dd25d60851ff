# docs/deployment.md explains this file. It needs SHAPEWISE_API_KEYS and REDIS_PASSWORD, in .env.
name: shapewise

x-settings: &settings
  SHAPEWISE_API_KEYS: ${SHAPEWISE_API_KEYS:?make one with openssl rand -hex 24}
  SHAPEWISE_CACHE_URL: redis://:${REDIS_PASSWORD:?make one with openssl rand -hex 24}@cache:6379
  SHAPEWISE_QUEUE_URL: redis://:${REDIS_PASSWORD}@queue:6379
  SHAPEWISE_STORE_URL: ${SHAPEWISE_STORE_URL:-file:///store}
  SHAPEWISE_GRACE_SECONDS: 25
  # For a store in S3. Each is passed on only if it is set.
  AWS_ENDPOINT_URL:
  AWS_DEFAULT_REGION:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:

x-part: &part
  image: shapewise
  pull_policy: never
  environment: *settings
  volumes: [store:/store]
  restart: unless-stopped
  stop_grace_period: 30s
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-check: &check {interval: 30s, timeout: 10s, start_period: 10m, start_interval: 2s}

x-host: &host
  <<: *part
  healthcheck: {<<: *check, test: [CMD, shapewise, health, "127.0.0.1:50051"]}

x-redis: &redis
  image: redis:8
  environment:
    REDISCLI_AUTH: ${REDIS_PASSWORD}
  restart: unless-stopped
  healthcheck: {<<: *check, test: [CMD, redis-cli, -e, ping]}

services:
  gateway:
    <<: *part
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: shapewise gateway --host 0.0.0.0
    environment:
      <<: *settings
      SHAPEWISE_CORS_ORIGINS:
      SHAPEWISE_SERVICE_ADDRESSES: >-
        {"action": "action:50051", "boundary": "boundary:50051", "descriptor": "descriptor:50051",
        "detection": "detection:50051", "facade-parser": "facade-parser:50051",
        "mesh-retrieval": "mesh-retrieval:50051", "symmetry": "symmetry:50051"}
    ports: ["${SHAPEWISE_PORT:-8000}:8000", "${SHAPEWISE_GRPC_PORT:-50051}:50051"]
    healthcheck: {<<: *check, test: [CMD, shapewise, health, gateway]}
    depends_on:
      queue: {condition: service_healthy}

  action: {<<: *host, command: "shapewise host action --listen 0.0.0.0:50051"}
  boundary: {<<: *host, command: "shapewise host boundary --listen 0.0.0.0:50051"}
  descriptor: {<<: *host, command: "shapewise host descriptor --listen 0.0.0.0:50051"}
  detection: {<<: *host, command: "shapewise host detection --listen 0.0.0.0:50051"}
  facade-parser: {<<: *host, command: "shapewise host facade-parser --listen 0.0.0.0:50051"}
  mesh-retrieval: {<<: *host, command: "shapewise host mesh-retrieval --listen 0.0.0.0:50051"}
  symmetry: {<<: *host, command: "shapewise host symmetry --listen 0.0.0.0:50051"}

  short-worker:
    <<: *part
    command: shapewise worker --queue short
    healthcheck: {<<: *check, test: [CMD, shapewise, health, short]}
  training-worker:
    <<: *part
    command: shapewise worker --queue training
    healthcheck: {<<: *check, test: [CMD, shapewise, health, training]}

  cache:
    <<: *redis
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD} --save ""
      --maxmemory 512mb --maxmemory-policy allkeys-lru
  queue:
    <<: *redis
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD} --save ""
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: [queue:/data]

volumes:
  store:
  queue:
