rule_files: [alerts.yml]
tests:
  - name: Two horizons make one alert, which keeps the source's labels
    interval: 1m
    input_series:
      - {series: 'tailcast_alarm{series="db1",team="db",level="90",horizon="6h"}', values: 0 1 0 0}
      - {series: 'tailcast_alarm{series="db1",team="db",level="90",horizon="24h"}', values: 0 1 1 0}
    alert_rule_test:
      - eval_time: 1m
        alertname: LevelLikelyToBeCrossed
        exp_alerts:
          - exp_labels: {series: db1, team: db, level: "90", severity: warning}
            exp_annotations: {summary: db1 may cross 90.}
      - {eval_time: 3m, alertname: LevelLikelyToBeCrossed, exp_alerts: []}

  - name: One of two servers dies, and a series of the other goes stale
    interval: 1m
    input_series:
      - {series: 'up{job="tailcast",instance="a"}', values: 1+0x20}
      - {series: 'up{job="tailcast",instance="b"}', values: 1 0+0x19}
      - {series: 'tailcast_source_up{job="tailcast",instance="a"}', values: 1+0x20}
      - {series: 'tailcast_stale{series="odet"}', values: 0 1+0x19}
    alert_rule_test:
      - eval_time: 7m
        alertname: ForecastsDown
        exp_alerts:
          - exp_labels: {job: tailcast, instance: b, severity: critical}
            exp_annotations: {summary: "tailcast is down, or cannot read its data."}
      - eval_time: 12m
        alertname: ForecastStale
        exp_alerts:
          - exp_labels: {series: odet, severity: warning}
            exp_annotations: {summary: odet is stale. The board says why.}
