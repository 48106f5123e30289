# Two nodes on PostgreSQL, with no business yet: docs/guides/platform.md adds one. docs/guides/deployment.md has the commands.
name: fairlane

x-node: &node
  build: { context: .., dockerfile: config/Dockerfile }
  restart: unless-stopped
  # Longer than twice `sendTimeout` plus 25 s for HTTP calls, so that a stop leaves no message `unknown`.
  stop_grace_period: 90s
  depends_on:
    postgres: { condition: service_healthy }
  configs:
    - { source: fairlane, target: /etc/fairlane/fairlane.yaml }
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
    FAIRLANE_ADMIN_KEY: ${FAIRLANE_ADMIN_KEY:?}
    FAIRLANE_SECRETS_KEY: ${FAIRLANE_SECRETS_KEY:?}
    WHATSAPP_APP_SECRET: ${WHATSAPP_APP_SECRET:?}
    WHATSAPP_VERIFY_TOKEN: ${WHATSAPP_VERIFY_TOKEN:?}

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]
  node-2:
    <<: *node
    ports: ["127.0.0.1:8082:8080"]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: fairlane
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "fairlane"]
      interval: 2s
      retries: 30

configs:
  fairlane:
    # Compose turns $$ into $, and fairlane fills in the variable.
    content: |
      listen: 0.0.0.0:8080
      store: postgres://fairlane@postgres/fairlane
      adminKey: $${FAIRLANE_ADMIN_KEY}
      secretsKey: $${FAIRLANE_SECRETS_KEY}
      apps:
        main:
          appSecret: $${WHATSAPP_APP_SECRET}
          verifyToken: $${WHATSAPP_VERIFY_TOKEN}

volumes:
  postgres:
