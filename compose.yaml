# Countersign on PostgreSQL. See docs/deployment.md.
services:
  countersign:
    build: .
    restart: unless-stopped
    # Longer than the server takes to drain.
    stop_grace_period: 15s
    ports:
      - 127.0.0.1:3000:3000
    environment:
      COUNTERSIGN_DATABASE_URL: postgres://countersign@postgres/countersign
      # Apart from the URL, a password needs no percent-encoding.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      COUNTERSIGN_PUBLIC_URL: ${COUNTERSIGN_PUBLIC_URL:-http://localhost:3000}
    volumes:
      - index:/data
    depends_on:
      postgres:
        condition: service_healthy

  # See docs/monitor.md.
  monitor:
    profiles: [monitor]
    build: {context: ., target: cli}
    command: [monitor, --name, compose, --listen, "0.0.0.0:9464"]
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:9464:9464
    environment:
      COUNTERSIGN_URL: http://countersign:3000
    env_file:
      - {path: monitor.env, required: false}
    depends_on: [countersign]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 2s
      retries: 30

volumes:
  database:
  index:
