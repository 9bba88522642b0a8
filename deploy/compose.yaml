# One gateway and one Valkey. The project's tests do not build or run this.
# Set your hosts in ../Caddyfile and the three variables in .env, then: docker compose up --build
services:
  gateway:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    stop_grace_period: 60s # calls in flight may take 30
    ports: ["80:80", "443:443", "443:443/udp"]
    environment:
      COLINE_CLIENT_ID: ${COLINE_CLIENT_ID:?}
      COLINE_CLIENT_SECRET: ${COLINE_CLIENT_SECRET:?}
      COLINE_GATEWAY_KEY: ${COLINE_GATEWAY_KEY:?}
      VALKEY_URL: valkey://valkey:6379
    volumes: ["certificates:/data"]
    networks: [default, storage]

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: valkey-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ["valkey:/data"]
    networks: [storage]

networks:
  storage:
    internal: true

volumes:
  certificates:
  valkey:
