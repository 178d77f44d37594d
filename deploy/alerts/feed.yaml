# Every process that shares a database reports its state, so each rule takes one value for the namespace.
groups:
  - name: dfo-feed
    rules:
      - alert: DfoFeedLate
        expr: max by (namespace) (dfo_feed_goal_met) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Edits in ICE are not being published in time. Run `dfo status`, then read the poller's log.
      - alert: DfoFeedUnobserved
        expr: absent(dfo_feed_goal_met)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Nothing reports on the feed. Check the pods, their database and the scrape.
      - alert: DfoFeedSweepOverdue
        expr: max by (namespace, task) (dfo_feed_overdue_seconds) > 7200
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.task }} is two hours overdue, so deletions and silent edits are not being found.
      - alert: DfoFeedFailuresSurging
        expr: max by (namespace) (dfo_feed_open_failures) - max by (namespace) (dfo_feed_open_failures offset 1h) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Open failures rose by over 100 in an hour. Run `dfo check` to look for a common cause.
