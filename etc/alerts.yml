# Example Prometheus alerts on the file that [metrics] file names.
groups:
  - name: ueguard
    rules:
      - alert: UeguardNotReviewing
        expr: time() - ueguard_last_review_timestamp_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: ueguard has not looked at the cluster for ten minutes. Run ueguard doctor.
      - alert: UeguardHasProblems
        expr: ueguard_problems > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ueguard's engine reports a problem. Run ueguard doctor.
      - alert: UeguardBreakerTripped
        expr: ueguard_breaker_tripped == 1
        labels: {severity: critical}
        annotations:
          summary: Many nodes turned bad at once, and drains are stopped until ueguard resume.
      - alert: UeguardDrainWaiting
        expr: ueguard_nodes_awaiting_drain > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A node that calls for a drain is still in service. Run ueguard status.
      - alert: UeguardFeedsMissing
        expr: ueguard_nodes_without_feed / ueguard_nodes > 0.05
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: More than 5% of the nodes send no error feed. Run ueguard doctor.
      - alert: UeguardNodeAtHighRisk
        expr: ueguard_node_ue_risk_ratio > 0.02
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.node }} is likely to have an uncorrected memory error."
