global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # By DNS, so that every replica of `docker compose up --scale worker=N` is found.
  - job_name: toxsieve-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464}
  - job_name: toxsieve-trainer
    static_configs:
      - targets: ["trainer:9465"]
