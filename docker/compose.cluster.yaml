# Three nodes behind HAProxy, with three members of etcd. Run from the repository's root:
#   SAEKIN_PASSWORD=secret docker compose -f docker/compose.cluster.yaml up --build
# All of them share one machine here. In production, give each node and its etcd a machine, and use
# TLS in place of SAEKIN_PEER_INSECURE.
name: saekin-cluster

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  image: saekin
  environment:
    SAEKIN_USER: ${SAEKIN_USER:-app}
    SAEKIN_PASSWORD: ${SAEKIN_PASSWORD:?choose a password}
    SAEKIN_CLUSTER: shop
    SAEKIN_ETCD: http://etcd-a:2379,http://etcd-b:2379,http://etcd-c:2379
    SAEKIN_DATA_DIR: /data
    SAEKIN_RULES: /etc/saekin/rules.toml
    SAEKIN_PEER_LISTEN: "*"
    SAEKIN_PEER_INSECURE: "true"
    SAEKIN_METRICS_PORT: "9150"
    # Couchbase SDKs must go through HAProxy too.
    SAEKIN_ADVERTISE_PORT: ${SAEKIN_HOST_PORT:-11211}
  mem_limit: 1g
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped

x-companion: &companion
  build:
    context: .
    dockerfile: Dockerfile.companions
  image: saekin-companions
  restart: unless-stopped

x-etcd: &etcd
  <<: *companion
  entrypoint:
    - sh
    - -c
    - >-
      exec etcd --name $$0 --data-dir /data/etcd
      --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://$$0:2379
      --listen-peer-urls http://0.0.0.0:2380 --initial-advertise-peer-urls http://$$0:2380
      --initial-cluster etcd-a=http://etcd-a:2380,etcd-b=http://etcd-b:2380,etcd-c=http://etcd-c:2380

services:
  a:
    <<: *node
    command: [--node, a, --peer-advertise, a, --cluster-init]
    volumes: ["a:/data", "../docs/examples/shop.toml:/etc/saekin/rules.toml:ro"]
  b:
    <<: *node
    command: [--node, b, --peer-advertise, b]
    volumes: ["b:/data", "../docs/examples/shop.toml:/etc/saekin/rules.toml:ro"]
  c:
    <<: *node
    command: [--node, c, --peer-advertise, c]
    volumes: ["c:/data", "../docs/examples/shop.toml:/etc/saekin/rules.toml:ro"]

  etcd-a: {<<: *etcd, command: [etcd-a], volumes: ["etcd-a:/data"]}
  etcd-b: {<<: *etcd, command: [etcd-b], volumes: ["etcd-b:/data"]}
  etcd-c: {<<: *etcd, command: [etcd-c], volumes: ["etcd-c:/data"]}

  haproxy:
    <<: *companion
    command: [haproxy, -db, -f, /etc/haproxy/haproxy.cfg]
    volumes: ["./haproxy.cfg:/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:${SAEKIN_HOST_PORT:-11211}:11211"]

volumes: {a: {}, b: {}, c: {}, etcd-a: {}, etcd-b: {}, etcd-c: {}}
