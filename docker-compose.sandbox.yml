# For strangers' pull requests. Lay it over docker-compose.yml with this line in .env:
#   COMPOSE_FILE=docker-compose.yml:docker-compose.sandbox.yml

x-worker: &worker
  # Not root, who could change the host's kernel settings through a /proc that isn't masked.
  user: paceline
  cap_add: !reset []
  # Docker's defaults forbid namespaces, mounting in them, and a new /proc, in this order.
  security_opt:
    - seccomp=docker-compose.seccomp.json
    - apparmor=unconfined
    - systempaths=unconfined
  networks: !override [sandboxed]
  depends_on:
    build-proxy: { condition: service_healthy }
  environment:
    PACELINE_SANDBOX: "true"
    PACELINE_MEASURE_AS: ""
    # Some tools read only one spelling.
    HTTP_PROXY: &proxy http://build-proxy:3128
    HTTPS_PROXY: *proxy
    http_proxy: *proxy
    https_proxy: *proxy
    NO_PROXY: &direct backend,localhost,127.0.0.1
    no_proxy: *direct

services:
  redis:
    networks: [default, sandboxed]

  backend:
    networks: [sandboxed]
    environment:
      PACELINE_PRIVATE: ${PACELINE_PRIVATE:-true}  # A build can connect to it, but has no token.

  # The volumes are their own, as root owns the files in the others.
  worker:
    <<: *worker
    volumes: !override [sandboxed-worker:/data, sandboxed-locks:/locks]

  gpu-worker:
    <<: *worker
    volumes: !override
      - sandboxed-gpu-worker:/data
      - sandboxed-locks:/locks
      # Linux allows a new /proc only where a whole one is mounted, and NVIDIA's runtime covers
      # part of the container's. The worker can't get into /root.
      - /proc:/root/whole-proc

  # The workers' only way out.
  build-proxy:
    build: { context: ., target: build-proxy }
    pull_policy: build
    restart: unless-stopped
    logging:
      driver: json-file
      options: { max-size: 20m, max-file: "5" }
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    networks: [default, sandboxed]
    ulimits: { nofile: 4096 }  # Squid takes memory for each file that it may open.
    command: [sh, -c, 'echo "$$CONFIG" > /tmp/squid.conf && exec squid -N -f /tmp/squid.conf']
    environment:
      CONFIG: |
        http_port 3128
        acl listed dstdomain -n ${BUILD_HOSTS:-pypi.org files.pythonhosted.org}
        http_access allow listed
        http_access deny all
        cache deny all
        access_log stdio:/dev/stdout
        cache_log /dev/null
        pid_filename none
        pinger_enable off
        shutdown_lifetime 0 seconds
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/3128"]
      interval: 10s
      start_period: 1m

networks:
  sandboxed:
    internal: true
    # Or the host would have an address in it, where builds could reach the host's services.
    driver_opts: { com.docker.network.bridge.inhibit_ipv4: "true" }

volumes:
  sandboxed-worker:
  sandboxed-gpu-worker:
  sandboxed-locks:
