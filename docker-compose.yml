# Put HOMOLOG_WORKER_TOKEN and HOMOLOG_BROKER_PASSWORD in .env first: see docs/deployment.md.

x-secrets: &secrets
  HOMOLOG_BROKER_URL: redis://:${HOMOLOG_BROKER_PASSWORD:?set it in .env}@redis:6379
  HOMOLOG_WORKER_TOKEN: ${HOMOLOG_WORKER_TOKEN:?set it in .env}

x-worker: &worker
  build: .
  command: [worker, --api-url, "http://api:8000"]
  environment: *secrets
  volumes: ["kernels:/cache"]
  init: true
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    api: { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import httpx; assert httpx.get("http://api:8000/api/v1/health").json()["workers"]
    interval: 30s
    start_period: 5m

services:
  redis:
    image: redis:7.2-alpine
    # It keeps nothing on disk: the API holds the jobs, and replaces whatever the broker loses.
    command: [redis-server, --save, "", --requirepass, "${HOMOLOG_BROKER_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${HOMOLOG_BROKER_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  api:
    build: .
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    environment:
      <<: *secrets
      HOMOLOG_TOKEN: ${HOMOLOG_TOKEN:-}
      HOMOLOG_EXPIRE_DAYS: ${HOMOLOG_EXPIRE_DAYS:-}
    ports: ["${HOMOLOG_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["data:/data"]
    init: true
    restart: unless-stopped
    depends_on:
      redis: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; assert httpx.get("http://127.0.0.1:8000/api/v1/health").json()["broker"]
      interval: 10s
      start_period: 30s

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  data:
  kernels:
