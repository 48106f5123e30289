# A workload for `fairlane simulate`, which runs this one when it is given no file. docs/reference/cli.md lists every key.
policy: weighted
slots: 512

numbers:
  shared: { rate: 80, latency: 100ms }

tenants:
  shop: { weight: 1 }
  bank: { weight: 1 }
  clinic: { weight: 1 }

campaigns:
  - { tenant: shop, from: shared, size: 20000 }
  - { tenant: clinic, from: shared, size: 500, at: 1m }

traffic:
  # Steady login codes and support replies.
  - { tenant: bank, from: shared, lane: critical, every: 700ms, for: 4m }
  - { tenant: shop, from: shared, lane: interactive, every: 450ms, for: 4m }
  # Forty replies at once, twice a minute.
  - { tenant: clinic, from: shared, lane: interactive, burst: 40, every: 30s, at: 10s, for: 4m }
