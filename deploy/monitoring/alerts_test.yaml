# In each test, only the namespace `bad` should fire. The others come close, and stay quiet.
rule_files: [../helm/splitroute/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: SplitrouteHoldsAreOld
    interval: 1m
    input_series:
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="hold", pod="a"}', values: 172801+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="hold", pod="b"}', values: 172801+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="hold", pod="a"}', values: 172799+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="hold", pod="b"}', values: 172799+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteHoldsAreOld, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteHoldsAreOld", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitrouteRefundFailed
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="refund_failed"}', values: 1+0x15}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x15}
      - {series: 'splitroute_attention_open{namespace="fine", name="refund_failed"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: SplitrouteRefundFailed, exp_alerts: []}
    promql_expr_test:
      - eval_time: 6m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteRefundFailed", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="refund_failed", severity="critical"}', value: 1}]

  - name: SplitrouteRefundNotSent
    interval: 1m
    input_series:
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="refund_unsent", pod="a"}', values: 1801+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="refund_unsent", pod="b"}', values: 1801+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="refund_unsent", pod="a"}', values: 1799+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="refund_unsent", pod="b"}', values: 1799+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="paused", kind="refund_unsent"}', values: 4000+0x20}
      - {series: 'splitroute_staff_pause_seconds{namespace="paused", lane="refunds"}', values: 4000+0x20}
      - {series: 'splitroute_staff_pause_seconds{namespace="bad", lane="refunds"}', values: 0+0x20}
      - {series: 'splitroute_staff_pause_seconds{namespace="bad", lane="releases"}', values: 60+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteRefundNotSent, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteRefundNotSent", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="critical"}', value: 1}]

  - name: SplitrouteRefundNotConfirmed
    interval: 1m
    input_series:
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="refund_unconfirmed", pod="a"}', values: 172801+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="refund_unconfirmed", pod="b"}', values: 172801+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="refund_unconfirmed", pod="a"}', values: 172799+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="refund_unconfirmed", pod="b"}', values: 172799+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteRefundNotConfirmed, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteRefundNotConfirmed", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitrouteWalletCreditNotConfirmed
    interval: 1m
    input_series:
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="wallet_credit", pod="a"}', values: 3601+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="wallet_credit", pod="b"}', values: 3601+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="wallet_credit", pod="a"}', values: 3599+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="wallet_credit", pod="b"}', values: 3599+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteWalletCreditNotConfirmed, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteWalletCreditNotConfirmed", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitrouteTransferStuck
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="transfer_release_job_permanently_failed"}', values: 1+0x40}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x40}
      - {series: 'splitroute_attention_open{namespace="fine", name="transfer_release_job_permanently_failed"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 29m, alertname: SplitrouteTransferStuck, exp_alerts: []}
    promql_expr_test:
      - eval_time: 31m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteTransferStuck", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="transfer_release_job_permanently_failed", severity="warning"}', value: 1}]

  - name: SplitrouteOrderStuck
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="order_stalled"}', values: 1+0x40}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x40}
      - {series: 'splitroute_attention_open{namespace="fine", name="order_stalled"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 29m, alertname: SplitrouteOrderStuck, exp_alerts: []}
    promql_expr_test:
      - eval_time: 31m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteOrderStuck", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="order_stalled", severity="warning"}', value: 1}]

  - name: SplitroutePayoutInTransit
    interval: 1m
    input_series:
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="payout", pod="a"}', values: 259201+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="bad", kind="payout", pod="b"}', values: 259201+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="payout", pod="a"}', values: 259199+0x20}
      - {series: 'splitroute_books_oldest_wait_seconds{namespace="fine", kind="payout", pod="b"}', values: 259199+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitroutePayoutInTransit, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitroutePayoutInTransit", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitroutePayoutFailed
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="payout_failed"}', values: 1+0x15}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x15}
      - {series: 'splitroute_attention_open{namespace="fine", name="payout_failed"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: SplitroutePayoutFailed, exp_alerts: []}
    promql_expr_test:
      - eval_time: 6m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitroutePayoutFailed", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="payout_failed", severity="warning"}', value: 1}]

  - name: SplitroutePaidTwice
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="possible_double_refund"}', values: 1+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="possible_double_refund"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitroutePaidTwice, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitroutePaidTwice", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="possible_double_refund", severity="critical"}', value: 1}]

  - name: SplitrouteDisputeDeadlineNear
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="dispute_deadline_near"}', values: 1+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="dispute_deadline_near"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteDisputeDeadlineNear, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteDisputeDeadlineNear", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="dispute_deadline_near", severity="critical"}', value: 1}]

  - name: SplitrouteBalanceTooLow
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="balance_too_low"}', values: 1+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="balance_too_low"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteBalanceTooLow, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteBalanceTooLow", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="balance_too_low", severity="critical"}', value: 1}]

  - name: SplitrouteBooksIncomplete
    interval: 1m
    input_series:
      - {series: 'splitroute_attention_open{namespace="bad", name="postings_unbalanced"}', values: 1+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="restaurant_reported_closed"}', values: 3+0x12}
      - {series: 'splitroute_attention_open{namespace="fine", name="postings_unbalanced"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteBooksIncomplete, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteBooksIncomplete", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", name="postings_unbalanced", severity="critical"}', value: 1}]

  - name: SplitrouteReconciliationStale
    interval: 1m
    input_series:
      - {series: 'splitroute_reconciliation_last_success_timestamp_seconds{namespace="bad"}', values: 1+0x2200}
      - {series: 'splitroute_reconciliation_last_success_timestamp_seconds{namespace="fine"}', values: 1+0x1440 86400+0x760}
      - {series: 'splitroute_reconciliation_last_success_timestamp_seconds{namespace="new"}', values: 0+0x2200}
    alert_rule_test:
      - {eval_time: 2160m, alertname: SplitrouteReconciliationStale, exp_alerts: []}
    promql_expr_test:
      - eval_time: 2175m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteReconciliationStale", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitrouteReconciliationNeverRan
    interval: 1m
    input_series:
      - {series: 'splitroute_ready{namespace="bad"}', values: 1+0x2200}
      - {series: 'splitroute_reconciliation_last_success_timestamp_seconds{namespace="bad"}', values: 0+0x2200}
      - {series: 'splitroute_ready{namespace="fine"}', values: 1+0x2200}
      - {series: 'splitroute_reconciliation_last_success_timestamp_seconds{namespace="fine"}', values: 0+0x1440 86400+0x760}
    alert_rule_test:
      - {eval_time: 2159m, alertname: SplitrouteReconciliationNeverRan, exp_alerts: []}
    promql_expr_test:
      - eval_time: 2161m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteReconciliationNeverRan", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitrouteReconciliationDisagrees
    interval: 1m
    input_series:
      - {series: 'splitroute_reconciliation_open_findings{namespace="bad", kind="missing"}', values: 1+0x20}
      - {series: 'splitroute_reconciliation_open_findings{namespace="fine", kind="missing"}', values: 0+0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: SplitrouteReconciliationDisagrees, exp_alerts: []}
    promql_expr_test:
      - eval_time: 6m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteReconciliationDisagrees", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", kind="missing", severity="critical"}', value: 1}]

  - name: SplitrouteLaneFailing
    interval: 1m
    input_series:
      - {series: 'splitroute_lane_recent_failures{namespace="bad", lane="gateway"}', values: 0 0 1+0x20}
      - {series: 'splitroute_lane_recent_failures{namespace="fine", lane="gateway"}', values: 0+0x20}
      - {series: 'splitroute_lane_recent_failures{namespace="fine", lane="notifications"}', values: 2+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteLaneFailing, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteLaneFailing", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", lane="gateway", severity="warning"}', value: 1}]

  - name: SplitrouteFailuresPileUp
    interval: 1m
    input_series:
      - {series: 'splitroute_lane_open_failures{namespace="bad", lane="gateway"}', values: 3+0x20}
      - {series: 'splitroute_lane_open_failures{namespace="bad", lane="refunds"}', values: 2+0x20}
      - {series: 'splitroute_lane_open_failures{namespace="fine", lane="gateway", pod="a"}', values: 4+0x20}
      - {series: 'splitroute_lane_open_failures{namespace="fine", lane="gateway", pod="b"}', values: 4+0x20}
      - {series: 'splitroute_lane_open_failures{namespace="fine", lane="notifications"}', values: 9+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteFailuresPileUp, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteFailuresPileUp", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="critical"}', value: 1}]

  - name: SplitrouteLaneBacklog
    interval: 1m
    input_series:
      - {series: 'splitroute_lane_backlog_records{namespace="bad", lane="gateway"}', values: 50+0x20}
      - {series: 'splitroute_lane_backlog_records{namespace="fine", lane="gateway", pod="a"}', values: 49+0x20}
      - {series: 'splitroute_lane_backlog_records{namespace="fine", lane="gateway", pod="b"}', values: 49+0x20}
      - {series: 'splitroute_lane_backlog_records{namespace="brief", lane="gateway"}', values: 900 0+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteLaneBacklog, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteLaneBacklog", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", lane="gateway", severity="warning"}', value: 1}]

  - name: SplitrouteLaneStalled
    interval: 1m
    input_series:
      - {series: 'splitroute_lane_oldest_age_seconds{namespace="bad", lane="gateway"}', values: 300+0x20}
      - {series: 'splitroute_lane_oldest_age_seconds{namespace="fine", lane="gateway"}', values: 299+0x20}
    alert_rule_test:
      - {eval_time: 0m, alertname: SplitrouteLaneStalled, exp_alerts: []}
    promql_expr_test:
      - eval_time: 2m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteLaneStalled", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", lane="gateway", severity="critical"}', value: 1}]

  - name: SplitrouteInputsParked
    interval: 1m
    input_series:
      - {series: 'splitroute_parked_keys{namespace="bad", pod="a"}', values: 1+0x20}
      - {series: 'splitroute_parked_keys{namespace="bad", pod="b"}', values: 0+0x20}
      - {series: 'splitroute_parked_keys{namespace="fine"}', values: 0+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteInputsParked, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteInputsParked", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="critical"}', value: 1}]

  - name: SplitrouteUpgradeUnfinished
    interval: 1m
    input_series:
      - {series: 'splitroute_partitions_awaiting_upgrade{namespace="bad", service="split-engine"}', values: 2+0x20}
      - {series: 'splitroute_partitions_awaiting_upgrade{namespace="fine", service="split-engine"}', values: 2+0x5 0+0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: SplitrouteUpgradeUnfinished, exp_alerts: []}
    promql_expr_test:
      - eval_time: 11m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteUpgradeUnfinished", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", service="split-engine", severity="critical"}', value: 1}]

  - name: SplitroutePauseLeftOn
    interval: 1m
    input_series:
      - {series: 'splitroute_staff_pause_seconds{namespace="bad", lane="releases"}', values: 3601+0x20}
      - {series: 'splitroute_staff_pause_seconds{namespace="fine", lane="releases"}', values: 3599+0x20}
    alert_rule_test:
      - {eval_time: 0m, alertname: SplitroutePauseLeftOn, exp_alerts: []}
    promql_expr_test:
      - eval_time: 2m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitroutePauseLeftOn", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", lane="releases", severity="warning"}', value: 1}]

  - name: SplitrouteServiceAbsent
    interval: 1m
    input_series:
      - {series: 'splitroute_ready{namespace="bad", service="webhook-ingress"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="bad", service="payments-api"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="bad", service="split-engine"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="bad", service="transfer-agent"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="bad", service="refund-agent"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="bad", service="notifier"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="bad", service="console"}', values: 1 stale}
      - {series: 'splitroute_ready{namespace="fine", service="webhook-ingress"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="payments-api"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="split-engine"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="transfer-agent"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="refund-agent"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="notifier"}', values: 1+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="ledger"}', values: 1+0x20}
    alert_rule_test:
      - {eval_time: 2m, alertname: SplitrouteServiceAbsent, exp_alerts: []}
    promql_expr_test:
      - eval_time: 4m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteServiceAbsent", alertstate="firing"})
        exp_samples:
          - {labels: '{namespace="bad", service="console", severity="critical"}', value: 1}
          - {labels: '{namespace="bad", service="ledger", severity="critical"}', value: 1}

  - name: SplitrouteNothingScraped
    interval: 1m
    input_series:
      - {series: 'splitroute_ready{namespace="bad"}', values: 1 stale}
      - {series: 'splitroute_ready{namespace="fine"}', values: 1+0x20}
    alert_rule_test:
      - {eval_time: 3m, alertname: SplitrouteNothingScraped, exp_alerts: []}
    promql_expr_test:
      - eval_time: 6m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteNothingScraped", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="critical"}', value: 1}]

  - name: SplitrouteNothingScraped
    interval: 1m
    input_series: []
    alert_rule_test:
      - {eval_time: 2m, alertname: SplitrouteNothingScraped, exp_alerts: []}
    promql_expr_test:
      - eval_time: 4m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteNothingScraped", alertstate="firing"})
        exp_samples: [{labels: '{severity="critical"}', value: 1}]

  - name: SplitrouteServiceNotReady
    interval: 1m
    input_series:
      - {series: 'splitroute_ready{namespace="bad", service="ledger"}', values: 0+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="ledger", pod="a"}', values: 0+0x20}
      - {series: 'splitroute_ready{namespace="fine", service="ledger", pod="b"}', values: 1+0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: SplitrouteServiceNotReady, exp_alerts: []}
    promql_expr_test:
      - eval_time: 11m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteServiceNotReady", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", service="ledger", severity="critical"}', value: 1}]

  - name: SplitrouteMetricsStale
    interval: 1m
    input_series:
      - {series: 'splitroute_reading_fresh{namespace="bad", reading="books"}', values: 0+0x20}
      - {series: 'splitroute_reading_fresh{namespace="fine", reading="books", pod="a"}', values: 0+0x20}
      - {series: 'splitroute_reading_fresh{namespace="fine", reading="books", pod="b"}', values: 1+0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: SplitrouteMetricsStale, exp_alerts: []}
    promql_expr_test:
      - eval_time: 6m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteMetricsStale", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", reading="books", severity="critical"}', value: 1}]

  - name: SplitrouteGatewayOutage
    interval: 1m
    input_series:
      - {series: 'splitroute_lane_paused{namespace="bad", service="refund-agent"}', values: 1+0x20}
      - {series: 'splitroute_lane_paused{namespace="fine", service="refund-agent"}', values: 1 0+0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: SplitrouteGatewayOutage, exp_alerts: []}
    promql_expr_test:
      - eval_time: 3m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteGatewayOutage", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", service="refund-agent", severity="critical"}', value: 1}]

  - name: SplitrouteOutcomesUnknown
    interval: 1m
    input_series:
      - {series: 'splitroute_gateway_calls_total{namespace="bad", call="CreateTransfer", outcome="unknown"}', values: 0+2x30}
      - {series: 'splitroute_gateway_calls_total{namespace="bad", call="CreateTransfer", outcome="done"}', values: 0+10x30}
      - {series: 'splitroute_gateway_calls_total{namespace="busy", call="CreateTransfer", outcome="unknown"}', values: 0+2x30}
      - {series: 'splitroute_gateway_calls_total{namespace="busy", call="CreateTransfer", outcome="done"}', values: 0+100x30}
      - {series: 'splitroute_gateway_calls_total{namespace="quiet", call="CreateTransfer", outcome="unknown"}', values: 0 2+0x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: SplitrouteOutcomesUnknown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 20m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteOutcomesUnknown", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="warning"}', value: 1}]

  - name: SplitrouteWebhookSilence
    interval: 1m
    input_series:
      - {series: 'splitroute_webhooks_total{namespace="bad", outcome="inbox"}', values: 70+0x30}
      - {series: 'splitroute_webhooks_total{namespace="bad", outcome="bad_signature"}', values: 0+5x30}
      - {series: 'splitroute_gateway_calls_total{namespace="bad", call="CreateOrder", outcome="done"}', values: 0+1x30}
      - {series: 'splitroute_webhooks_total{namespace="fine", outcome="inbox"}', values: 0+1x30}
      - {series: 'splitroute_gateway_calls_total{namespace="fine", call="CreateOrder", outcome="done"}', values: 0+1x30}
      - {series: 'splitroute_webhooks_total{namespace="night", outcome="inbox"}', values: 70+0x30}
      - {series: 'splitroute_gateway_calls_total{namespace="night", call="CreateOrder", outcome="done"}', values: 70+0x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: SplitrouteWebhookSilence, exp_alerts: []}
    promql_expr_test:
      - eval_time: 20m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteWebhookSilence", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="critical"}', value: 1}]

  - name: SplitrouteWebhooksNotStored
    interval: 1m
    input_series:
      - {series: 'splitroute_webhooks_total{namespace="bad", outcome="not_stored"}', values: 0+3x20}
      - {series: 'splitroute_webhooks_total{namespace="fine", outcome="not_stored"}', values: 0 3+0x20}
      - {series: 'splitroute_webhooks_total{namespace="fine", outcome="bad_signature"}', values: 0+9x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: SplitrouteWebhooksNotStored, exp_alerts: []}
    promql_expr_test:
      - eval_time: 8m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="SplitrouteWebhooksNotStored", alertstate="firing"})
        exp_samples: [{labels: '{namespace="bad", severity="critical"}', value: 1}]
