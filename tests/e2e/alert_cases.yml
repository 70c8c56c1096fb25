# For `promtool test rules`: each alert fires on its cause, and stays quiet on a near miss.
rule_files: [../../packaging/prometheus/malltrace.rules.yml]
evaluation_interval: 1m
tests:
  - name: a finding alerts while its process runs
    interval: 1m
    input_series:
      - {series: 'malltrace_finding_ratio{instance="db",process="mariadbd",pid="1",finding="fragmentation"}', values: 0.4x30}
      - {series: 'malltrace_state{instance="db",process="mariadbd",pid="1",state="running"}', values: 1x30}
      - {series: 'malltrace_finding_ratio{instance="db",process="mariadbd",pid="2",finding="fragmentation"}', values: 0.4x30}
      - {series: 'malltrace_state{instance="db",process="mariadbd",pid="2",state="running"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: MalltraceFinding}
      - eval_time: 20m
        alertname: MalltraceFinding
        exp_alerts:
          - exp_labels: {severity: warning, instance: db, process: mariadbd, pid: "1", finding: fragmentation}
            exp_annotations:
              summary: "mariadbd on db: fragmentation costs 40% of its RSS or CPU time"
              description: "`malltrace report 1` has the evidence and the cure."

  - name: a critical finding alerts at once, a note never, and a long doubt informs
    interval: 1m
    input_series:
      - {series: 'malltrace_finding_severity{pid="1",finding="live-growth"}', values: 2x200}
      - {series: 'malltrace_health{pid="1",health="inconclusive"}', values: 0x200}
      - {series: 'malltrace_state{pid="1",state="running"}', values: 1x200}
      - {series: 'malltrace_finding_severity{pid="2",finding="bypassed"}', values: 0x200}
      - {series: 'malltrace_health{pid="2",health="inconclusive"}', values: 1x200}
      - {series: 'malltrace_state{pid="2",state="running"}', values: 1x200}
    promql_expr_test:
      - expr: count by (alertname, pid) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="MalltraceCriticalFinding",pid="1"}', value: 1}]
      - expr: count by (alertname, severity) (ALERTS{pid="2",alertstate="firing"})
        eval_time: 190m
        exp_samples: [{labels: '{alertname="MalltraceInconclusive",severity="info"}', value: 1}]

  - name: held memory must be over 1 GiB and over half of RSS
    interval: 1m
    input_series:
      - {series: 'malltrace_ledger_bytes{pid="1",row="retained"}', values: 1e9x40}
      - {series: 'malltrace_ledger_bytes{pid="1",row="fragmented"}', values: 1e9x40}
      - {series: 'malltrace_rss_bytes{pid="1"}', values: 3e9x40}
      - {series: 'malltrace_state{pid="1",state="running"}', values: 1x40}
      - {series: 'malltrace_ledger_bytes{pid="2",row="retained"}', values: 2e9x40}
      - {series: 'malltrace_ledger_bytes{pid="2",row="live"}', values: 3e9x40}
      - {series: 'malltrace_rss_bytes{pid="2"}', values: 5e9x40}
      - {series: 'malltrace_state{pid="2",state="running"}', values: 1x40}
      - {series: 'malltrace_ledger_bytes{pid="3",row="retained"}', values: 9e8x40}
      - {series: 'malltrace_rss_bytes{pid="3"}', values: 1e9x40}
      - {series: 'malltrace_state{pid="3",state="running"}', values: 1x40}
    promql_expr_test:
      - expr: count by (pid) (ALERTS{alertname="MalltraceAllocatorHoldsMemory",alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: '{pid="1"}', value: 1}]

  - name: a leak alerts; slow growth and a cache that has filled do not
    interval: 1m
    input_series:
      - {series: 'node_memory_MemAvailable_bytes{instance="db"}', values: 2e9x240}
      - {series: 'malltrace_live_bytes{instance="db",pid="1"}', values: 1e9+1e7x240}
      - {series: 'malltrace_live_bytes{instance="db",pid="2"}', values: 1e9+1e6x240}
      - {series: 'malltrace_live_bytes{instance="db",pid="3"}', values: 0+1e8x150 15e9x89}
    promql_expr_test:
      - expr: count by (pid) (ALERTS{alertname="MalltraceLiveBytesWillFillMemory",alertstate="firing"})
        eval_time: 230m
        exp_samples: [{labels: '{pid="1"}', value: 1}]

  - name: kernel calls are summed, and waiting for a core does not count
    interval: 1m
    input_series:
      - {series: 'malltrace_kernel_seconds_total{pid="1",call="madvise"}', values: 0+10x30}
      - {series: 'malltrace_kernel_seconds_total{pid="1",call="munmap"}', values: 0+10x30}
      - {series: 'malltrace_system_seconds_total{pid="1"}', values: 0+25x30}
      - {series: 'malltrace_kernel_seconds_total{pid="2",call="madvise"}', values: 0+10x30}
      - {series: 'malltrace_kernel_seconds_total{pid="3",call="madvise"}', values: 0+50x30}
      - {series: 'malltrace_system_seconds_total{pid="3"}', values: 0+3x30}
    promql_expr_test:
      - expr: count by (pid) (ALERTS{alertname="MalltraceTimeInKernelCalls",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{pid="1"}', value: 1}]

  - name: a kill alerts for an hour; a stopped watch alerts only for a running process
    interval: 1m
    input_series:
      - {series: 'malltrace_state{pid="1",state="unfinished"}', values: 1x90}
      - {series: 'malltrace_state{pid="1",state="running"}', values: 0x90}
      - {series: 'malltrace_observed_time_seconds{pid="1"}', values: 0x90}
      - {series: 'malltrace_state{pid="2",state="unfinished"}', values: 0x90}
      - {series: 'malltrace_state{pid="2",state="running"}', values: 1x90}
      - {series: 'malltrace_observed_time_seconds{pid="2"}', values: 0+60x30 1800x59}
    promql_expr_test:
      - expr: count by (alertname, pid) (ALERTS)
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MalltraceProcessKilled",pid="1"}', value: 1}]
      - expr: count by (alertname, pid) (ALERTS)
        eval_time: 80m
        exp_samples: [{labels: '{alertname="MalltraceWatchStopped",pid="2"}', value: 1}]
