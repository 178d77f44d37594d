rule_files: [../feed.yaml]
tests:
  - name: a missed goal fires once, however many pods report it
    interval: 1m
    input_series:
      - {series: 'dfo_feed_goal_met{namespace="fx", pod="a"}', values: 1x10 0x10}
      - {series: 'dfo_feed_goal_met{namespace="fx", pod="b"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: DfoFeedLate, eval_time: 10m}
      - {alertname: DfoFeedUnobserved, eval_time: 20m}
      - alertname: DfoFeedLate
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: fx}
            exp_annotations:
              summary: Edits in ICE are not being published in time. Run `dfo status`, then read the poller's log.
      - alertname: DfoFeedUnobserved
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Nothing reports on the feed. Check the pods, their database and the scrape.
  - name: a sweep may run late but not for hours
    interval: 1m
    input_series:
      - {series: 'dfo_feed_overdue_seconds{task="sweep"}', values: 0+60x130}
    alert_rule_test:
      - {alertname: DfoFeedSweepOverdue, eval_time: 60m}
      - alertname: DfoFeedSweepOverdue
        eval_time: 125m
        exp_alerts:
          - exp_labels: {severity: warning, task: sweep}
            exp_annotations:
              summary: The sweep is two hours overdue, so deletions and silent edits are not being found.
  - name: a surge of failures fires and a standing backlog does not
    interval: 1m
    input_series:
      - {series: dfo_feed_open_failures, values: 500x90 700x30}
    alert_rule_test:
      - {alertname: DfoFeedFailuresSurging, eval_time: 85m}
      - alertname: DfoFeedFailuresSurging
        eval_time: 105m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Open failures rose by over 100 in an hour. Run `dfo check` to look for a common cause.
