# The scaled set-up on one machine. Settings go in a file named .env beside this one: see docs/deployment.md.

x-podium: &podium
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  environment:
    # Neither service has a published port, so only these containers can reach them.
    DATABASE_URL: postgres://podium:${POSTGRES_PASSWORD:-podium}@postgres/podium
    REDIS_URL: redis://redis
    PODIUM_URL: ${PODIUM_URL:-}
    PODIUM_LANGUAGE: ${PODIUM_LANGUAGE:-}
    PODIUM_LOCALE_DIR: /data/locale
    PODIUM_SMTP_HOST: ${PODIUM_SMTP_HOST:-}
    PODIUM_SMTP_PORT: ${PODIUM_SMTP_PORT:-}
    PODIUM_SMTP_USER: ${PODIUM_SMTP_USER:-}
    PODIUM_SMTP_PASSWORD: ${PODIUM_SMTP_PASSWORD:-}
    PODIUM_SMTP_SECURITY: ${PODIUM_SMTP_SECURITY:-}
    PODIUM_MAIL_FROM: ${PODIUM_MAIL_FROM:-}
    PODIUM_CAMPUS_NAME: ${PODIUM_CAMPUS_NAME:-}
    PODIUM_CAMPUS_DOMAINS: ${PODIUM_CAMPUS_DOMAINS:-}
    PODIUM_OIDC_ISSUER: ${PODIUM_OIDC_ISSUER:-}
    PODIUM_OIDC_CLIENT_ID: ${PODIUM_OIDC_CLIENT_ID:-}
    PODIUM_OIDC_CLIENT_SECRET: ${PODIUM_OIDC_CLIENT_SECRET:-}
    PODIUM_SAML_METADATA: ${PODIUM_SAML_METADATA:-}
    PODIUM_MAX_UPLOAD_MB: ${PODIUM_MAX_UPLOAD_MB:-}
    PODIUM_MAX_UNPACKED_MB: ${PODIUM_MAX_UNPACKED_MB:-}
    PODIUM_MAX_ROWS: ${PODIUM_MAX_ROWS:-}
    PODIUM_MAX_COLUMNS: ${PODIUM_MAX_COLUMNS:-}
  volumes:
    - files:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *podium
    command: ["podium", "serve", "--host", "0.0.0.0"]
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *podium
    command: ["podium", "worker"]
    healthcheck:
      test: ["CMD", "podium", "worker", "--check"]
      interval: 30s
      timeout: 15s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: podium
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-podium}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "podium"]
      interval: 5s
      timeout: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups, which the workers' sweep sends again, so there is nothing to save.
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s
      timeout: 5s

  https:
    image: caddy:2
    profiles: ["https"]
    restart: unless-stopped
    environment:
      PODIUM_URL: ${PODIUM_URL:-}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  certificates:
  files:
  database:
