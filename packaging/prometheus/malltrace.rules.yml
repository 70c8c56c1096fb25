# Alerts on the metrics that `malltrace watch --prometheus FILE` writes.
groups:
  - name: malltrace
    rules:
      # A note has no ratio, and neither has a finding that is over.
      - alert: MalltraceFinding
        expr: |
          malltrace_finding_ratio
          and ignoring (finding, state) malltrace_state{state="running"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }}: {{ $labels.finding }}
            costs {{ $value | humanizePercentage }} of its RSS or CPU time
          description: "`malltrace report {{ or $labels.pid $labels.service }}` has the evidence and the cure."

      - alert: MalltraceCriticalFinding
        expr: |
          malltrace_finding_severity == 2
          and ignoring (finding, state) malltrace_state{state="running"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.process }} on {{ $labels.instance }}: {{ $labels.finding }} is critical"
          description: "`malltrace report {{ or $labels.pid $labels.service }}` has the evidence and the cure."

      - alert: MalltraceInconclusive
        expr: |
          malltrace_health{health="inconclusive"} == 1
          and ignoring (health, state) malltrace_state{state="running"} == 1
        for: 3h
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.process }} on {{ $labels.instance }} cannot be judged"
          description: "`malltrace report {{ or $labels.pid $labels.service }}` says why, and what to do."

      - alert: MalltraceAllocatorHoldsMemory
        expr: |
          sum without (row) (malltrace_ledger_bytes{row=~"retained|fragmented"}) > 1024 ^ 3
          > 0.5 * malltrace_rss_bytes
          and ignoring (state) malltrace_state{state="running"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }}: {{ $labels.backend }}
            holds {{ $value | humanize1024 }}B of freed memory, over half of RSS
          description: "`malltrace report {{ $labels.pid }}` names the setting to change."

      # Growth in the last hour is asked for too, so that a cache which has filled stays quiet.
      - alert: MalltraceLiveBytesWillFillMemory
        expr: |
          6 * 3600 * deriv(malltrace_live_bytes[3h])
          > on (instance) group_left () node_memory_MemAvailable_bytes
          and malltrace_live_bytes > 1.01 * malltrace_live_bytes offset 1h
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }}: at this rate, its bytes in use
            fill the host within 6 hours
          description: "`malltrace report --from=-3h {{ $labels.pid }}` shows what grows."

      # The calls are timed by the wall clock, which also runs while a thread waits for a core.
      - alert: MalltraceTimeInKernelCalls
        expr: |
          sum without (call) (rate(malltrace_kernel_seconds_total[5m])) > 0.25
          unless rate(malltrace_system_seconds_total[5m]) <= 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }} spends
            {{ $value | humanizeDuration }} a second in kernel memory calls
          description: "`malltrace report {{ $labels.pid }}` shows which, and who makes them."

      - alert: MalltraceProcessKilled
        expr: |
          malltrace_state{state="unfinished"} == 1
          and ignoring (state) time() - malltrace_observed_time_seconds < 3600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.process }} on {{ $labels.instance }} was killed"
          description: "Its trace has survived: `malltrace list` finds it."

      - alert: MalltraceWatchStopped
        expr: |
          time() - malltrace_observed_time_seconds > 600
          and ignoring (state) malltrace_state{state="running"} == 1
        labels:
          severity: warning
        annotations:
          summary: >-
            The figures of {{ $labels.process }} on {{ $labels.instance }}
            are {{ $value | humanizeDuration }} old
          description: "`malltrace watch` has stopped, or cannot write its file."
