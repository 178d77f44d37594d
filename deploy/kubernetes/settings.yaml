# Put your own values here. docs/reference/settings.md lists every setting.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dfo-settings
data:
  DFO_ICE_URL: https://ice.example.com
  DFO_ICE_USERNAME: dfo
  DFO_ICE_TIMEZONE: ""  # Required. A wrong guess misses updates, so prove it with `dfo check --edited`.
  DFO_POLL_INTERVAL_SECONDS: "300"
  DFO_TRADES_BUY_SELL_SIDE: counterparty  # Check a known trade first: the wrong side reverses every trade event.
  DFO_MONITOR_HOST: 0.0.0.0
  DFO_MONITOR_PORT: "9464"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dfo-kafka
data:
  DFO_KAFKA_BOOTSTRAP_SERVERS: kafka.example.com:9096
  DFO_KAFKA_SECURITY_PROTOCOL: SASL_SSL
  DFO_KAFKA_USERNAME: dfo
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dfo-mail
data:
  DFO_SMTP_HOST: smtp.example.com
  DFO_SMTP_USERNAME: dfo
  DFO_SMTP_SENDER: dfo@example.com
  DFO_NOTIFY_TO: support@example.com
