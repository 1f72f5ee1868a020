"""The dashboards, alert rules, runbooks and traces."""
