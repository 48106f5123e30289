# Example Prometheus rules. docs/reference/monitoring.md describes each metric, and docs/guides/runbook.md says what to do.
# Every node reports the whole cluster's queues, numbers and holds, so those are taken with max(), never sum().
groups:
  - name: fairlane
    rules:
      - alert: FairlaneDown
        expr: absent(fairlane_nodes)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No fairlane node answers, or its store is down.

      - alert: FairlaneUrgentLaneLate
        expr: max by (lane, bottleneck) (fairlane_late_tenants{lane!="bulk"}) > 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "The {{ $labels.lane }} lane misses its targetWait. The bottleneck is {{ $labels.bottleneck }}."

      - alert: FairlaneHold
        expr: max by (scope, cause) (fairlane_holds) > 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Sending is held ({{ $labels.scope }}: {{ $labels.cause }}). GET /v1/status says where."

      - alert: FairlaneRepliesSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(fairlane_wait_seconds_bucket{lane="interactive"}[5m]))) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: One reply in a hundred waits over a second for a slot.

      - alert: FairlaneNumberThrottled
        expr: min by (number) (fairlane_number_limit / fairlane_number_rate) < 0.8
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "The provider keeps number {{ $labels.number }} well under its configured rate."

      - alert: FairlaneMessagesLost
        expr: >-
          sum by (lane) (rate(fairlane_setbacks_total{reason!~"cancelled|opted_out|taken_over|frequency_cap"}[15m]))
          > 0.1 * sum by (lane) (rate(fairlane_attempts_total[15m]))
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Over a tenth of the {{ $labels.lane }} lane fails, expires or ends unknown."

      - alert: FairlaneStoreSlow
        expr: rate(fairlane_slot_seconds_total{phase="committing"}[5m]) / ignoring (phase) fairlane_slots > 0.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Slots spend most of their time waiting for the store.

      - alert: FairlaneEventLoopBlocked
        expr: fairlane_event_loop_delay_seconds > 0.25
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Something keeps blocking the scheduler's thread.

      - alert: FairlaneBrokerDisconnected
        expr: max by (queue) (fairlane_broker_connected) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "No node is consuming the broker's queue {{ $labels.queue }}."

      - alert: FairlaneBrokerRejects
        expr: max by (queue) (increase(fairlane_broker_rejected_total[15m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: "Messages of the queue {{ $labels.queue }} were set aside."

      - alert: FairlaneFailing
        expr: max by (tenant, number) (fairlane_failing) > 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Most messages of {{ $labels.tenant }} on {{ $labels.number }} fail."

      - alert: FairlaneQualityLow
        expr: max by (number, of, quality) (fairlane_low_quality) > 0
        labels: { severity: ticket }
        annotations:
          summary: "A {{ $labels.of }} is rated {{ $labels.quality }} on number {{ $labels.number }}."

      - alert: FairlaneCallbackOverridden
        expr: max by (number) (fairlane_number_callback_overridden) > 0
        labels: { severity: page }
        annotations:
          summary: "The webhooks of number {{ $labels.number }} go past fairlane."

      - alert: FairlaneUnknownMessages
        expr: max(fairlane_unknown_messages) > max(fairlane_unknown_messages offset 1h)
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "There are new messages that may or may not have been sent."

      - alert: FairlaneEventsBehind
        expr: max by (name, host) (fairlane_event_oldest_seconds) > 60
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "The events of {{ $labels.name }} wait for {{ $labels.host }}."

      - alert: FairlaneEventsDropped
        expr: max by (name) (increase(fairlane_events_dropped_total[1h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: "Events of {{ $labels.name }} were given up on."

      - alert: FairlanePauseForgotten
        expr: max(fairlane_pauses) > 0
        for: 4h
        labels: { severity: ticket }
        annotations:
          summary: "Something has been paused for four hours."

      - alert: FairlaneStoreDamaged
        expr: fairlane_store_damaged > 0
        labels: { severity: page }
        annotations:
          summary: "The store is damaged. Restore a backup."
