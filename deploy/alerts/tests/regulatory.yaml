rule_files: [../regulatory.yaml]
tests:
  - name: deadlines fire only once reporting is live
    interval: 1m
    input_series:
      - {series: 'dfo_regulatory_live{namespace="fx"}', values: 0x5 1x5}
      - {series: 'dfo_regulatory_at_risk{namespace="fx", clock="legal"}', values: 2x11}
      - {series: 'dfo_regulatory_late{namespace="fx", clock="internal"}', values: 2x11}
    alert_rule_test:
      - {alertname: DfoReportsAtRisk, eval_time: 4m}
      - {alertname: DfoReportsLate, eval_time: 4m}
      - alertname: DfoReportsAtRisk
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fx, clock: legal}
            exp_annotations:
              summary: Reports are near their legal deadline. Run `dfo regulatory status`.
      - alertname: DfoReportsLate
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: fx, clock: internal}
            exp_annotations:
              summary: Reports have missed their internal deadline. Run `dfo regulatory status`.
      - {alertname: DfoReportingUnobserved, eval_time: 10m}
      - alertname: DfoReportingUnobserved
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: fx}
            exp_annotations:
              summary: Nothing reports on transaction reporting. Check the pods, their database and the scrape.
  - name: held reports, a failing ARM and skew each fire
    interval: 1m
    input_series:
      - {series: 'dfo_regulatory_reports{namespace="fx", state="held"}', values: 0x5 1x5}
      - {series: 'dfo_regulatory_reports{namespace="fx", state="reported"}', values: 9x11}
      - {series: 'dfo_open_alerts{namespace="fx", kind="arm-failing"}', values: 0x5 1x5}
      - {series: 'dfo_regulatory_clock_skews_total{namespace="fx"}', values: 0x5 1x5}
    alert_rule_test:
      - {alertname: DfoReportsNeedAPerson, eval_time: 5m}
      - {alertname: DfoArmTrouble, eval_time: 7m}
      - {alertname: DfoTradeClockSkew, eval_time: 5m}
      - alertname: DfoReportsNeedAPerson
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fx, state: held}
            exp_annotations:
              summary: Some reports stand as held. Run `dfo regulatory list` and `dfo held list`.
      - alertname: DfoArmTrouble
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: fx, kind: arm-failing}
            exp_annotations:
              summary: The ARM is failing, or its feedback cannot be used. `dfo regulatory status` says which.
      - alertname: DfoTradeClockSkew
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fx}
            exp_annotations:
              summary: A source gave an execution time in the future. Check its clock.
