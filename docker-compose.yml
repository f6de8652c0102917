# Set CGAN_TOKEN and POSTGRES_PASSWORD in .env first; docs/operations.md says how.
x-cgan: &cgan
  build: .
  environment: &database
    CGAN_DATABASE_URL: postgresql://cgan@postgres/cgan
    CGAN_LOG_FORMAT: json
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  depends_on:
    migrate: {condition: service_completed_successfully}
  restart: unless-stopped
  stop_grace_period: 15s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: cgan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cgan]
      interval: 2s
      retries: 30
    restart: unless-stopped

  migrate:
    <<: *cgan
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}
    restart: "no"

  api:
    <<: *cgan
    command: [api, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *database
      CGAN_TOKEN: ${CGAN_TOKEN:?set CGAN_TOKEN in .env}
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *cgan
    command: [worker]
    healthcheck: {disable: true}

  gpu-worker:
    <<: *cgan
    command: [worker, --device, cuda, --pool, gpu]
    healthcheck: {disable: true}
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  postgres:
