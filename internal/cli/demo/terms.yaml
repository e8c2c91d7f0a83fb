currency: EUR
zone: UTC
owners:
  - {from: 2026-03-01, team_from: tag.team}
rates:
  - {from: 2026-03-01, resource: cpu, price: 0.04, preempted_price: 0}
  - {from: 2026-03-01, resource: memory, price: 0.005, preempted_price: 0}
  - {from: 2026-03-01, resource: gpu, price: 1.50}
  - {from: 2026-03-16, resource: gpu, price: 1.20}
idle:
  - {from: 2026-03-01, label: gpu, policy: shared}
  - {from: 2026-03-01, label: himem, policy: separate, team: platform}
charges:
  - {at: 2026-03-05, team: team-a, amount: -25, reason: credit for the loss of worker-5}
budgets:
  - {from: 2026-03-01, team: team-a, amount: 4000}
  - {from: 2026-03-01, team: team-b, amount: 2500}
  - {from: 2026-03-01, to: 2026-07-01, team: team-c, resource: gpu, amount: 50000}
