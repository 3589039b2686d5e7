name: till
agent: { module: ./agent.mjs, env: { SHOP: "${shop.url}" } }
services:
  db: { type: sqlite, fixture: shop.sql }
  shop: { type: http, module: ./shop.mjs, env: { DB: "${db.path}" } }
tasks:
  - id: refund
    input: Please refund order {{order}} in full.
    vars: { order: A17 }
    expect:
      - { name: refunded, sql: "select order_id from refunds", equals: [[A17]] }
  - id: flaky-check
    input: Please refund order {{order}} in full.
    vars: { order: B52 }
    expect:
      - { name: audit, module: ./audit.mjs }
never:
  - { name: double-refund, sql: "select order_id from refunds group by 1 having count(*) > 1" }
trials: 3
epsilon: [0]
lambda: [0, 0.5]
concurrency: 1
faults:
  use: [{ kind: lost-response, match: POST /refunds }]
gate:
  - { metric: pass^1, atLeast: 0.5 }
