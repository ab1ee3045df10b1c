# From the repository's root: docker compose -f docker/compose.yaml up --build
name: saekin

services:
  saekin:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: saekin
    command: ["--data-dir", "/data"]
    volumes: ["data:/data"]
    # Before publishing it beyond this machine, set SAEKIN_USER and SAEKIN_PASSWORD.
    ports: ["127.0.0.1:11211:11211"]
    # -m defaults to 70% of this.
    mem_limit: 1g
    read_only: true
    restart: unless-stopped

volumes:
  data:
