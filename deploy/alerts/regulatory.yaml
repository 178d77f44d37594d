# Every reporting process gives the same values, so each rule takes one for the namespace. Shadow mode pages nobody.
groups:
  - name: dfo-regulatory
    rules:
      - alert: DfoReportsAtRisk
        expr: max by (namespace, clock) (dfo_regulatory_at_risk * ignoring (clock) group_left dfo_regulatory_live) > 0
        labels: {severity: warning}
        annotations:
          summary: Reports are near their {{ $labels.clock }} deadline. Run `dfo regulatory status`.
      - alert: DfoReportsLate
        expr: max by (namespace, clock) (dfo_regulatory_late * ignoring (clock) group_left dfo_regulatory_live) > 0
        labels: {severity: critical}
        annotations:
          summary: Reports have missed their {{ $labels.clock }} deadline. Run `dfo regulatory status`.
      - alert: DfoReportsNeedAPerson
        expr: max by (namespace, state) (dfo_regulatory_reports{state=~"held|review|dead-letter"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Some reports stand as {{ $labels.state }}. Run `dfo regulatory list` and `dfo held list`.
      - alert: DfoArmTrouble
        expr: max by (namespace, kind) (dfo_open_alerts{kind=~"arm-failing|bad-feedback"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The ARM is failing, or its feedback cannot be used. `dfo regulatory status` says which.
      - alert: DfoTradeClockSkew
        expr: max by (namespace) (increase(dfo_regulatory_clock_skews_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A source gave an execution time in the future. Check its clock.
      - alert: DfoReportingUnobserved
        expr: max by (namespace) (max_over_time(dfo_regulatory_live[1d])) == 1 unless max by (namespace) (dfo_regulatory_live)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Nothing reports on transaction reporting. Check the pods, their database and the scrape.
