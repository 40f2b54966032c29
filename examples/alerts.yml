# Prometheus's rules for `tailcast serve`. List this file under `rule_files`, and scrape the
# server under the job name "tailcast".
groups:
  - name: tailcast
    rules:
      - alert: LevelLikelyToBeCrossed
        expr: tailcast_chance >= 0.5
        # A stale series has no chance. One failed read should not end the alert.
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.series }} has a {{ $value | humanizePercentage }} chance of crossing
            {{ $labels.level }} within {{ $labels.horizon }}.

      # Silence is not calm, so keep these two with the first.
      - alert: ForecastStale
        expr: tailcast_stale == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.series }} is stale. The board says why."

      - alert: ForecastsDown
        expr: absent(tailcast_source_up{job="tailcast"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: tailcast is down, or cannot read its data.
