# Gauges that every replica reads from one store are taken with max, never summed.
groups:
  - name: splitroute-money
    rules:
      - alert: SplitrouteHoldsAreOld
        expr: |
          max by (namespace) (splitroute_books_oldest_wait_seconds{kind="hold"}) > 48 * 3600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A transfer has been on hold for {{ $value | humanizeDuration }}"
          runbook: docs/runbooks.md#splitrouteholdsareold
      - alert: SplitrouteRefundFailed
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"refund_failed|refund_blocked_low_balance"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} orders have an open {{ $labels.name }}: a customer has not been repaid"
          runbook: docs/runbooks.md#splitrouterefundfailed
      - alert: SplitrouteRefundNotSent
        expr: |
          max by (namespace) (splitroute_books_oldest_wait_seconds{kind="refund_unsent"}) > 30 * 60
          unless on (namespace) splitroute_staff_pause_seconds{lane="refunds"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A refund has waited {{ $value | humanizeDuration }} for Razorpay to accept it"
          runbook: docs/runbooks.md#splitrouterefundnotsent
      - alert: SplitrouteRefundNotConfirmed
        expr: |
          max by (namespace) (splitroute_books_oldest_wait_seconds{kind="refund_unconfirmed"}) > 48 * 3600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Razorpay has not confirmed a refund in {{ $value | humanizeDuration }}"
          runbook: docs/runbooks.md#splitrouterefundnotconfirmed
      - alert: SplitrouteWalletCreditNotConfirmed
        expr: |
          max by (namespace) (splitroute_books_oldest_wait_seconds{kind="wallet_credit"}) > 3600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The platform has not confirmed a wallet credit in {{ $value | humanizeDuration }}"
          runbook: docs/runbooks.md#splitroutewalletcreditnotconfirmed
      - alert: SplitrouteTransferStuck
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"transfer_release_job_permanently_failed|transfer_reversal_failed|transfer_failed|driver_transfer_blocked_no_account|share_became_payable"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} orders have an open {{ $labels.name }}"
          runbook: docs/runbooks.md#splitroutetransferstuck
      - alert: SplitrouteOrderStuck
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"order_stalled|payment_stuck_authorized|gateway_call_failing|webhook_unmatched|webhook_unreadable"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} items named {{ $labels.name }} are open"
          runbook: docs/runbooks.md#splitrouteorderstuck
      - alert: SplitroutePayoutInTransit
        expr: |
          max by (namespace) (splitroute_books_oldest_wait_seconds{kind="payout"}) > 72 * 3600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A payout has been in transit for {{ $value | humanizeDuration }}"
          runbook: docs/runbooks.md#splitroutepayoutintransit
      - alert: SplitroutePayoutFailed
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"payout_failed|payout_returned"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} payees have an open {{ $labels.name }}"
          runbook: docs/runbooks.md#splitroutepayoutfailed
      - alert: SplitroutePaidTwice
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"possible_double_refund|payout_made_twice|payout_paid_after_failing"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} items named {{ $labels.name }} are open: money may have gone out twice"
          runbook: docs/runbooks.md#splitroutepaidtwice
      - alert: SplitrouteDisputeDeadlineNear
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"dispute_deadline_near"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} disputes must be answered within a day"
          runbook: docs/runbooks.md#splitroutedisputedeadlinenear
      - alert: SplitrouteBalanceTooLow
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"balance_too_low"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The balance at Razorpay is too low"
          runbook: docs/runbooks.md#splitroutebalancetoolow
      - alert: SplitrouteBooksIncomplete
        expr: |
          max by (namespace, name) (splitroute_attention_open{name=~"postings_unbalanced|record_unreadable|record_unstorable|event_conflict|input_set_aside"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} items named {{ $labels.name }} are open: a record was left out or disagrees"
          runbook: docs/runbooks.md#splitroutebooksincomplete
      - alert: SplitrouteReconciliationStale
        expr: |
          time() - max by (namespace) (splitroute_reconciliation_last_success_timestamp_seconds > 0) > 36 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The books were last reconciled {{ $value | humanizeDuration }} ago"
          runbook: docs/runbooks.md#splitroutereconciliationstale
      - alert: SplitrouteReconciliationNeverRan
        expr: |
          group by (namespace) (splitroute_ready)
          unless on (namespace) splitroute_reconciliation_last_success_timestamp_seconds > 0
        for: 36h
        labels: {severity: warning}
        annotations:
          summary: "The books have never been reconciled"
          runbook: docs/runbooks.md#splitroutereconciliationneverran
      - alert: SplitrouteReconciliationDisagrees
        expr: |
          max by (namespace, kind) (splitroute_reconciliation_open_findings) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The books and Razorpay disagree: {{ $value }} findings of kind {{ $labels.kind }}"
          runbook: docs/runbooks.md#splitroutereconciliationdisagrees
  - name: splitroute-pipeline
    rules:
      - alert: SplitrouteLaneFailing
        expr: |
          max by (namespace, lane) (splitroute_lane_recent_failures{lane=~"webhooks|gateway|refunds"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} failures in the {{ $labels.lane }} lane in five minutes"
          runbook: docs/runbooks.md#splitroutelanefailing
      - alert: SplitrouteFailuresPileUp
        expr: |
          sum by (namespace) (max by (namespace, lane) (splitroute_lane_open_failures{lane=~"webhooks|gateway|refunds"})) >= 5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} failures are open in the lanes that move money"
          runbook: docs/runbooks.md#splitroutefailurespileup
      - alert: SplitrouteLaneBacklog
        expr: |
          max by (namespace, lane) (splitroute_lane_backlog_records) >= 50
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records are waiting in the {{ $labels.lane }} lane"
          runbook: docs/runbooks.md#splitroutelanebacklog
      - alert: SplitrouteLaneStalled
        expr: |
          max by (namespace, lane) (splitroute_lane_oldest_age_seconds) >= 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A record has waited {{ $value | humanizeDuration }} in the {{ $labels.lane }} lane"
          runbook: docs/runbooks.md#splitroutelanestalled
      - alert: SplitrouteInputsParked
        expr: |
          sum by (namespace) (splitroute_parked_keys) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} orders or payees are parked, and their money cannot move"
          runbook: docs/runbooks.md#splitrouteinputsparked
      - alert: SplitrouteUpgradeUnfinished
        expr: |
          sum by (namespace, service) (splitroute_partitions_awaiting_upgrade) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} waits at records from a later release"
          runbook: docs/runbooks.md#splitrouteupgradeunfinished
      - alert: SplitroutePauseLeftOn
        expr: |
          max by (namespace, lane) (splitroute_staff_pause_seconds) > 3600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.lane }} have been paused for {{ $value | humanizeDuration }}"
          runbook: docs/runbooks.md#splitroutepauselefton
      - alert: SplitrouteServiceAbsent
        expr: |
          (
            label_replace(group by (namespace) (splitroute_ready), "service", "webhook-ingress", "", "")
            or label_replace(group by (namespace) (splitroute_ready), "service", "payments-api", "", "")
            or label_replace(group by (namespace) (splitroute_ready), "service", "split-engine", "", "")
            or label_replace(group by (namespace) (splitroute_ready), "service", "transfer-agent", "", "")
            or label_replace(group by (namespace) (splitroute_ready), "service", "refund-agent", "", "")
            or label_replace(group by (namespace) (splitroute_ready), "service", "notifier", "", "")
            or label_replace(group by (namespace) (splitroute_ready), "service", "ledger", "", "")
            or group by (namespace, service) (last_over_time(splitroute_ready{service="console"}[1d]))
          )
          unless on (namespace, service) splitroute_ready
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.service }} is being scraped"
          runbook: docs/runbooks.md#splitrouteserviceabsent
      - alert: SplitrouteNothingScraped
        expr: |
          (group by (namespace) (last_over_time(splitroute_ready[1d])) unless on (namespace) splitroute_ready)
          or absent(last_over_time(splitroute_ready[1d]))
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No splitroute service is being scraped, so no other alert can fire"
          runbook: docs/runbooks.md#splitroutenothingscraped
      - alert: SplitrouteServiceNotReady
        expr: |
          max by (namespace, service) (splitroute_ready) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.service }} has been ready for ten minutes"
          runbook: docs/runbooks.md#splitrouteservicenotready
      - alert: SplitrouteMetricsStale
        expr: |
          max by (namespace, reading) (splitroute_reading_fresh) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica can read the {{ $labels.reading }} gauges, so the alerts on them cannot fire"
          runbook: docs/runbooks.md#splitroutemetricsstale
  - name: splitroute-razorpay
    rules:
      - alert: SplitrouteGatewayOutage
        expr: |
          max by (namespace, service) (splitroute_lane_paused) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} is holding its calls to Razorpay back"
          runbook: docs/runbooks.md#splitroutegatewayoutage
      - alert: SplitrouteOutcomesUnknown
        expr: |
          sum by (namespace) (increase(splitroute_gateway_calls_total{call!="CreditWallet", outcome="unknown"}[15m])) >= 5
          and
          sum by (namespace) (increase(splitroute_gateway_calls_total{call!="CreditWallet", outcome="unknown"}[15m]))
            > 0.05 * sum by (namespace) (increase(splitroute_gateway_calls_total{call!="CreditWallet"}[15m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} calls to Razorpay had no known outcome in 15 minutes"
          runbook: docs/runbooks.md#splitrouteoutcomesunknown
      - alert: SplitrouteWebhookSilence
        expr: |
          sum by (namespace) (increase(splitroute_webhooks_total{outcome=~"inbox|strays"}[15m])) == 0
          and
          sum by (namespace) (increase(splitroute_gateway_calls_total{call=~"CreateOrder|CreateTransfer|CreateRefund", outcome="done"}[15m])) >= 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Orders are being placed, and Razorpay has sent no webhook for 15 minutes"
          runbook: docs/runbooks.md#splitroutewebhooksilence
      - alert: SplitrouteWebhooksNotStored
        expr: |
          sum by (namespace) (increase(splitroute_webhooks_total{outcome=~"not_stored|overloaded"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Razorpay's webhooks are being answered 503"
          runbook: docs/runbooks.md#splitroutewebhooksnotstored
