# These are promtool tests for the alerts. Server a is healthy, and server b has every fault.
rule_files: [../../packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="saekin",instance="a"}', values: 1x30}
      - {series: 'up{job="saekin",instance="b"}', values: 0x30}
      - {series: 'saekin_disk_full{instance="a"}', values: 0x30}
      - {series: 'saekin_disk_full{instance="b"}', values: 1x30}
      - {series: 'saekin_kept_bytes{instance="a"}', values: 89x30}
      - {series: 'saekin_kept_bytes{instance="b"}', values: 91x30}
      - {series: 'saekin_kept_limit_bytes{instance="a"}', values: 100x30}
      - {series: 'saekin_kept_limit_bytes{instance="b"}', values: 100x30}
      - {series: 'saekin_snapshots_total{instance="a",result="taken"}', values: 0+1x30}
      - {series: 'saekin_snapshots_total{instance="a",result="failed"}', values: 3x30}
      - {series: 'saekin_snapshots_total{instance="b",result="failed"}', values: 0+1x30}
      - {series: 'saekin_connections{instance="a"}', values: 89x30}
      - {series: 'saekin_connections{instance="b"}', values: 91x30}
      - {series: 'saekin_connections_limit{instance="a"}', values: 100x30}
      - {series: 'saekin_connections_limit{instance="b"}', values: 100x30}
      - {series: 'saekin_reply_latency_seconds_bucket{instance="a",le="0.025"}', values: 0+100x30}
      - {series: 'saekin_reply_latency_seconds_bucket{instance="a",le="0.1"}', values: 0+100x30}
      - {series: 'saekin_reply_latency_seconds_bucket{instance="a",le="+Inf"}', values: 0+100x30}
      - {series: 'saekin_reply_latency_seconds_bucket{instance="b",le="0.025"}', values: 0+95x30}
      - {series: 'saekin_reply_latency_seconds_bucket{instance="b",le="0.1"}', values: 0+100x30}
      - {series: 'saekin_reply_latency_seconds_bucket{instance="b",le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="b"}', value: 6}]

  # The cluster "good" is healthy, and the cluster "bad" has every fault.
  - interval: 1m
    input_series:
      - {series: 'up{job="good",instance="a"}', values: 1x30}
      - {series: 'up{job="bad",instance="a"}', values: 1x30}
      - {series: 'up{job="bad",instance="b"}', values: 0x30}
      - {series: 'saekin_cluster_role{job="good",instance="a",role="leader"}', values: 1x30}
      - {series: 'saekin_cluster_role{job="bad",instance="a",role="leader"}', values: 1x30}
      - {series: 'saekin_cluster_ready{job="good",instance="a"}', values: 1x30}
      - {series: 'saekin_cluster_ready{job="bad",instance="a"}', values: 0x30}
      - {series: 'saekin_in_sync_copies{job="good",instance="a"}', values: 1x30}
      - {series: 'saekin_in_sync_copies{job="bad",instance="a"}', values: 1x30}
      - {series: 'saekin_etcd_reachable{job="good",instance="a"}', values: 1x30}
      - {series: 'saekin_etcd_reachable{job="bad",instance="a"}', values: 0x30}
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{job="bad"}', value: 3}]
