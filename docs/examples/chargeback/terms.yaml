currency: EUR
zone: Europe/Berlin
owners:
  # A Slurm account or a Kubernetes namespace is a team.
  - {from: 2026-01-01, cluster: hpc, team_from: queue}
  - {from: 2026-01-01, cluster: k8s, team_from: queue}
  - {from: 2026-01-01, queue: root.shop, team: shop}
  - {from: 2026-01-01, queue: root.search, team: shop}
rates:
  - {from: 2026-01-01, resource: cpu, price: 0.04}
  - {from: 2026-01-01, resource: memory, price: 0.005}
  - {from: 2026-01-01, resource: gpu, price: 1.50}
  # A GPU's price includes the rest of its node.
  - {from: 2026-01-01, label: gpu, resource: cpu, price: 0}
  - {from: 2026-01-01, label: gpu, resource: memory, price: 0}
idle:
  - {from: 2026-03-01, label: gpu, policy: separate, team: platform}
budgets:
  - {from: 2026-03-01, team: vision, amount: 3000}
