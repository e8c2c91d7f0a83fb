global:
  scrape_interval: 15s

scrape_configs:
  - job_name: allocledger
    static_configs:
      - targets: ["ledger:8420"]
