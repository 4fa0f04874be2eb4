# docker compose up -d --build --wait
name: memseek

x-memseek: &memseek
  build:
    context: .
    dockerfile: docker/Dockerfile
  env_file:
    - path: .env
      required: false
  environment:
    # Through the socket that only these containers share, so no password is written down anywhere.
    MEMSEEK_DATABASE_URL: postgresql://postgres@/memseek?host=/var/run/postgresql
  volumes:
    - socket:/var/run/postgresql
    - cache:/home/memseek/.cache
  cap_drop: [ALL]
  init: true

services:
  postgres:
    image: pgvector/pgvector:pg18
    user: postgres
    # The port gets a password that nobody knows, until you set one: see docs/guides/running.md.
    entrypoint:
      - sh
      - -c
      - POSTGRES_PASSWORD=$$(head -c 24 /dev/urandom | base64) exec docker-entrypoint.sh "$$@"
      - sh
    command: >-
      postgres -c jit=off -c shared_buffers=256MB -c work_mem=32MB -c maintenance_work_mem=256MB
      -c max_wal_size=2GB -c random_page_cost=1.1 -c default_toast_compression=lz4
      -c max_locks_per_transaction=256 -c log_min_error_statement=panic -c log_error_verbosity=terse
      -c log_checkpoints=off
    environment:
      POSTGRES_DB: memseek
      POSTGRES_INITDB_ARGS: --locale-provider=builtin --builtin-locale=C.UTF-8
      PGDATABASE: memseek
    shm_size: 512mb
    ports:
      - 127.0.0.1:${MEMSEEK_POSTGRES_PORT:-55432}:5432
    volumes:
      - data:/var/lib/postgresql
      - socket:/var/run/postgresql
    healthcheck:
      # Over TCP, which the image's temporary first-start server does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 60
    restart: unless-stopped

  migrate:
    <<: *memseek
    command: [memseek, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  # Before the API and the worker: `--wait` takes a finished service for a failed one unless another waits for it.
  setup:
    <<: *memseek
    # The private key file has to belong to whoever owns this checkout. The entrypoint becomes that user
    # before Memseek starts; it is root for nothing else.
    user: "0"
    cap_add: [CHOWN, SETGID, SETUID]
    entrypoint: [as-owner-of, /project/compose.yaml, /project/.memseek]
    command: [memseek, setup, --url, "http://127.0.0.1:${MEMSEEK_PORT:-8000}"]
    working_dir: /project
    volumes:
      - socket:/var/run/postgresql
      - ./compose.yaml:/project/compose.yaml:ro
      - ./.memseek:/project/.memseek
    depends_on:
      migrate: {condition: service_completed_successfully}

  api:
    <<: *memseek
    command: [memseek, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:${MEMSEEK_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 5s
      retries: 24
    depends_on:
      setup: {condition: service_completed_successfully}
    restart: unless-stopped

  worker:
    <<: *memseek
    command: [memseek, worker]
    depends_on:
      setup: {condition: service_completed_successfully}
    restart: unless-stopped

volumes:
  data:
  socket:
  cache:
