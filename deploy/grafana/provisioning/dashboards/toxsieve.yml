apiVersion: 1
providers:
  - {name: toxsieve, type: file, options: {path: /etc/grafana/dashboards}}
