# Prometheus's rules for `tailcast serve`, for Prometheus 2.0 or later. List this file under
# `rule_files`, and scrape the server as the job "tailcast", with `honor_labels: true`.
# To test them: promtool test rules alerts_test.yml
groups:
  - name: tailcast
    rules:
      # One alert a series and level. The server holds it, also while the data are stale.
      - alert: LevelLikelyToBeCrossed
        expr: max without (horizon) (tailcast_alarm) == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.series }} may cross {{ $labels.level }}."

      # Silence is not calm, so keep the others with the first.
      - alert: ForecastStale
        expr: tailcast_stale == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.series }} is stale. The board says why."

      - alert: ForecastsDown
        expr: up{job="tailcast"} == 0 or absent(up{job="tailcast"}) or tailcast_source_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: tailcast is down, or cannot read its data.

      - alert: DeskInTrouble
        expr: tailcast_trouble == 1 or tailcast_notify_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: tailcast cannot keep its state, take an edit or send a message. The board says which.
