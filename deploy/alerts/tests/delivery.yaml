rule_files: [../delivery.yaml]
tests:
  - name: a stuck outbox fires, and a busy or an idle one does not
    interval: 1m
    input_series:
      - {series: 'dfo_outbox_messages{stream="stuck"}', values: 3x20}
      - {series: 'dfo_outbox_delivered_total{stream="stuck"}', values: 10x20}
      - {series: 'dfo_outbox_messages{stream="busy"}', values: 2000x20}
      - {series: 'dfo_outbox_delivered_total{stream="busy"}', values: 0+5000x20}
      - {series: 'dfo_outbox_messages{stream="idle"}', values: 0x20}
      - {series: 'dfo_outbox_delivered_total{stream="idle"}', values: 10x20}
    alert_rule_test:
      - {alertname: DfoOutboxStuck, eval_time: 4m}
      - alertname: DfoOutboxStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, stream: stuck}
            exp_annotations:
              summary: The outbox of stuck is not being delivered. Check Kafka and the log.
  - name: an open alert fires until it is closed
    interval: 1m
    input_series:
      - {series: 'dfo_open_alerts{stream="ice-feed", kind="leg-brake"}', values: 1x10 stale}
    alert_rule_test:
      - alertname: DfoNeedsOperator
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, stream: ice-feed, kind: leg-brake}
            exp_annotations:
              summary: ice-feed has an open leg-brake alert. `dfo status` says what to do.
      - {alertname: DfoNeedsOperator, eval_time: 12m}
  - name: lasting trouble fires and a blip does not
    interval: 1m
    input_series:
      - {series: 'dfo_ready{command="run"}', values: 0x20}
      - {series: 'dfo_ready{command="monitor"}', values: 1x8 0x3 1x8}
      - {series: 'dfo_source_up{command="run", source="database"}', values: 0x20}
      - {series: 'dfo_source_up{command="monitor", source="database"}', values: 1x8 0x3 1x8}
    alert_rule_test:
      - alertname: DfoCommandFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, command: run}
            exp_annotations:
              summary: run has been failing or stuck for ten minutes. Read its log.
      - alertname: DfoMetricsUnreadable
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, command: run, source: database}
            exp_annotations:
              summary: run cannot read its database metrics, so other alerts may be silent.
