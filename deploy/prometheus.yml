global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # One job for each ledger, with every instance of it as a target.
  - job_name: allocledger
    # A token that may read every cluster.
    authorization: {credentials_file: /secrets/prometheus.token}
    static_configs:
      - targets: ["ledger:8420"]
