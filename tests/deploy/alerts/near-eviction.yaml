rule_files: [../../../deploy/alerts.yaml]
evaluation_interval: 30s
tests:
  - name: fires on the first High sample, and names the victim and the grower
    interval: 30s
    input_series:
      - {series: 'nodebudget_node_risk_level{node="a", pod="old"}', values: 0 1 2 2}
      - series: 'nodebudget_node_risk_info{node="a", signal="memory.available", victim="shop/cart-7d", grower="etl/Job/load"}'
        values: _ 1 1 1
      - {series: 'nodebudget_node_time_to_eviction_seconds{node="a"}', values: _ 1000 250 220}
    alert_rule_test:
      - {eval_time: 30s, alertname: NodeBudgetNodeNearEviction, exp_alerts: []}
      - eval_time: 1m
        alertname: NodeBudgetNodeNearEviction
        exp_alerts:
          - exp_labels: {node: a, severity: warning}
            exp_annotations:
              summary: "Node a is near eviction on memory.available; next victim: shop/cart-7d; growing: etl/Job/load."
              description: "The first eviction is expected in 4m 10s. For the victims and the fix: kubectl describe nodebudget a"
              runbook: docs/alerts.md#nodebudgetnodeneareviction

  - name: takes names from its own cluster, and leaves out what is not known
    interval: 30s
    input_series:
      - {series: 'nodebudget_node_risk_level{cluster="eu", node="a"}', values: "2"}
      - {series: 'nodebudget_node_risk_info{cluster="eu", node="a", signal="pid.available"}', values: "1"}
      - {series: 'nodebudget_node_risk_level{cluster="ap", node="a"}', values: "1"}
      - {series: 'nodebudget_node_risk_info{cluster="ap", node="a", victim="x/y", unsettled="new"}', values: "1"}
    alert_rule_test:
      - eval_time: 0s
        alertname: NodeBudgetNodeNearEviction
        exp_alerts:
          - exp_labels: {cluster: eu, node: a, severity: warning}
            exp_annotations:
              summary: Node a is near eviction on pid.available.
              description: "For the victims and the fix: kubectl describe nodebudget a"
              runbook: docs/alerts.md#nodebudgetnodeneareviction

  - name: stays one alert through a restart and a change of victim, then resolves
    interval: 30s
    input_series:
      - {series: 'nodebudget_node_risk_level{node="a", pod="old"}', values: 2 2 stale}
      - {series: 'nodebudget_node_risk_info{node="a", pod="old", victim="x/first"}', values: 1 1 stale}
      - {series: 'nodebudget_node_risk_level{node="a", pod="new"}', values: _ _ _ _ 2 2 0x10}
      - {series: 'nodebudget_node_risk_info{node="a", pod="new", victim="x/second"}', values: _ _ _ _ 1 1 stale}
    alert_rule_test:
      - eval_time: 1m30s
        alertname: NodeBudgetNodeNearEviction
        exp_alerts:
          - exp_labels: {node: a, severity: warning}
            exp_annotations:
              summary: "Node a is near eviction; next victim: x/first."
              description: "For the victims and the fix: kubectl describe nodebudget a"
              runbook: docs/alerts.md#nodebudgetnodeneareviction
      - eval_time: 2m
        alertname: NodeBudgetNodeNearEviction
        exp_alerts:
          - exp_labels: {node: a, severity: warning}
            exp_annotations:
              summary: "Node a is near eviction; next victim: x/second."
              description: "For the victims and the fix: kubectl describe nodebudget a"
              runbook: docs/alerts.md#nodebudgetnodeneareviction
      - {eval_time: 5m, alertname: NodeBudgetNodeNearEviction, exp_alerts: []}

  - name: is silent at Medium and on unsettled nodes, also through a restart
    interval: 30s
    input_series:
      - {series: 'nodebudget_node_risk_level{node="medium"}', values: 1x20}
      - {series: 'nodebudget_node_risk_level{node="cordoned"}', values: 2 2 stale _ 2x16}
      - {series: 'nodebudget_node_risk_info{node="cordoned", unsettled="cordoned"}', values: 1 1 stale _ 1x16}
      - {series: 'nodebudget_node_risk_level{node="disrupted"}', values: 2 2 stale}
      - {series: 'nodebudget_node_risk_info{node="disrupted", unsettled="disrupted"}', values: 1 1 stale}
      - {series: 'nodebudget_node_risk_level{node="new"}', values: 2 2 0x18}
      - {series: 'nodebudget_node_risk_info{node="new", unsettled="new"}', values: 1 1 stale}
    promql_expr_test:
      - {eval_time: 10m, expr: 'count_over_time(ALERTS{alertname=~"NodeBudgetNode.*"}[1h])', exp_samples: []}
