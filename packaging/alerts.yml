# Prometheus alert rules. List this file under rule_files. The rules expect a job named saekin.
groups:
  - name: saekin
    rules:
      - alert: SaekinDown
        expr: up{job="saekin"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Saekin does not answer, or is still loading its data folder

      - alert: SaekinDiskFull
        expr: saekin_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: Writes are being refused for want of disk space

      - alert: SaekinKeptMemoryNearlyFull
        expr: saekin_kept_bytes / saekin_kept_limit_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Records and documents will soon be refused. Raise -m

      - alert: SaekinSnapshotsFailing
        expr: increase(saekin_snapshots_total{result="failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: There is no room for a snapshot, so the disk is too small for the data

      - alert: SaekinConnectionsNearlyFull
        expr: saekin_connections / saekin_connections_limit > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: New clients will soon be turned away. Raise -c

      - alert: SaekinSlowReplies
        expr: histogram_quantile(0.99, rate(saekin_reply_latency_seconds_bucket[5m])) > 0.025
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One batch of replies in a hundred takes over 25 ms

      # These three are for a cluster. With several clusters, give each a job of its own.
      - alert: SaekinNoLeader
        expr: sum by (job) (saekin_cluster_role{role="leader"} * ignoring (role) saekin_cluster_ready) == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: No node serves as the leader. See saekin --cluster-status

      - alert: SaekinCopyMissing
        expr: min by (job) (saekin_in_sync_copies) < count by (job) (up)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A node is not in sync, so one more failure may stop the cluster

      - alert: SaekinEtcdUnreachable
        expr: saekin_etcd_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The node cannot reach etcd, so no failover is possible
