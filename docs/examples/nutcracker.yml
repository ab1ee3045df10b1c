# twemproxy before three nodes. docs/several-nodes.md has the commands.

# Plain keys, spread over all three.
cache:
  listen: 127.0.0.1:22121
  distribution: ketama
  hash: md5
  timeout: 1000
  auto_eject_hosts: false    # or a durable node would return with values that are out of date
  servers:                   # the names place the keys, so a node can move and keep its share
    - 127.0.0.1:11211:1 first
    - 127.0.0.1:11212:1 second
    - 127.0.0.1:11213:1 third

# Every key that the rules declare, on the one node that has the rules.
accounts:
  listen: 127.0.0.1:22122
  timeout: 1000
  servers:
    - 127.0.0.1:11211:1 first
