# These hold for every stream and every long-running command.
groups:
  - name: dfo-delivery
    rules:
      - alert: DfoOutboxStuck
        # The count delivered tells a stuck outbox from a busy one.
        expr: |
          max by (namespace, stream) (dfo_outbox_messages) > 0
          and max by (namespace, stream) (dfo_outbox_delivered_total)
            == max by (namespace, stream) (dfo_outbox_delivered_total offset 5m)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The outbox of {{ $labels.stream }} is not being delivered. Check Kafka and the log.
      - alert: DfoNeedsOperator
        expr: max by (namespace, stream, kind) (dfo_open_alerts) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} has an open {{ $labels.kind }} alert. `dfo status` says what to do."
      - alert: DfoCommandFailing
        expr: min by (namespace, command) (dfo_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.command }} has been failing or stuck for ten minutes. Read its log."
      - alert: DfoMetricsUnreadable
        expr: min by (namespace, command, source) (dfo_source_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.command }} cannot read its {{ $labels.source }} metrics, so other alerts may be silent."
