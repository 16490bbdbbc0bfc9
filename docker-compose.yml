# Postgres, Redis, the backend and a CPU worker. COMPOSE_PROFILES=gpu adds a GPU worker.
# docs/fleet.md shows how to make the .env file that holds the four secrets.

x-service: &service
  restart: unless-stopped
  logging:  # Docker would keep logs for ever.
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

x-paceline: &paceline
  <<: *service
  build: .
  pull_policy: build  # Or `up` would keep the image of an earlier release.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{ path: .env, required: false }]  # All of it, but for what `environment` replaces.

x-environment: &environment
  PACELINE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  # Where the volumes are, whatever folders of the host .env may name.
  PACELINE_HOME: /data
  PACELINE_LOCK_DIR: /locks
  PACELINE_MEASURE_DIR: /var/cache/paceline

x-worker: &worker
  <<: *paceline
  # It hands the job back. Being killed while finishing it would cost the job an attempt.
  stop_signal: SIGINT
  stop_grace_period: 1m
  shm_size: ${WORKER_SHM_SIZE:-8gb}  # Loaders with several processes pass batches through it.
  # Root, with only what it takes to run measured code as another user and to pin it to cores.
  user: root
  cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID, SYS_NICE]
  depends_on:
    backend: { condition: service_healthy }
  environment:
    <<: *environment
    PACELINE_SERVER: http://backend:8000
    PACELINE_TOKEN: ${PACELINE_WORKER_TOKEN:?set it in .env}
    PACELINE_MEASURE_AS: measured
    # What .env may hold that is no business of a worker's.
    PACELINE_ADMIN_TOKEN: ""
    PACELINE_DATABASE_URL: ""
    PACELINE_FORGE_TOKEN: ""
    PACELINE_WORKER_TOKEN: ""
    PGPASSWORD: ""
    POSTGRES_PASSWORD: ""
    REDIS_PASSWORD: ""
  healthcheck:
    test: [CMD-SHELL, 'find "$$PACELINE_HOME/last-contact" -mmin -1 | grep -q .']
    interval: 10s
    start_period: 1m

services:
  postgres:
    <<: *service
    image: postgres:17
    networks: [database]
    shm_size: 256mb  # For parallel queries.
    environment:
      POSTGRES_USER: paceline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, paceline]
      interval: 5s
      retries: 12

  # It holds only wake-up calls, so it needs no volume.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports: ["${REDIS_ADDRESS:-127.0.0.1}:6379:6379"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

  backend:
    <<: *paceline
    networks: [default, database]
    stop_grace_period: 30s
    command: [paceline, serve, --host, 0.0.0.0, --no-worker]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    environment:
      <<: *environment
      PACELINE_DATABASE_URL: postgresql://paceline:${POSTGRES_PASSWORD:?set it in .env}@postgres/paceline
      PACELINE_ADMIN_TOKEN: ${PACELINE_ADMIN_TOKEN:?set it in .env}
      PACELINE_WORKER_TOKEN: ${PACELINE_WORKER_TOKEN:?set it in .env}
      PACELINE_PUBLIC_URL: ${PACELINE_PUBLIC_URL:-http://127.0.0.1:8000}
      PACELINE_PRIVATE: ${PACELINE_PRIVATE:-false}
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    ports: ["${PACELINE_ADDRESS:-127.0.0.1}:8000:8000"]
    volumes: [backend:/data]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import http.client
          server = http.client.HTTPConnection("127.0.0.1:8000")
          server.request("GET", "/healthz")
          assert server.getresponse().status == 200
      interval: 10s
      start_period: 10m  # A migration may take a while.

  worker:
    <<: *worker
    hostname: worker  # Its name on the dashboard.
    command: [paceline, worker, --pool, cpu]
    # Through `locks`, the workers of this host keep off each other's cores.
    volumes: [worker:/data, builds:/var/cache/paceline, locks:/locks]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: { context: ., args: { DEVICE: gpu } }
    hostname: gpu-worker
    command: [paceline, worker, --pool, gpu]
    volumes: [gpu-worker:/data, gpu-builds:/var/cache/paceline, locks:/locks]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

networks:
  database: { internal: true }  # Out of measured code's reach.

volumes:
  postgres:
  backend:
  worker:
  builds:
  gpu-worker:
  gpu-builds:
  locks:
