# yaml-language-server: $schema=../../dist/schema.json
name: refund-desk

agents:
  naive:
    module: ./naive.mjs
    isolate: false
    env:
      SHOP_URL: ${shop.url}
  careful:
    module: ./careful.mjs
    isolate: false
    env:
      SHOP_URL: ${shop.url}

services:
  db:
    type: sqlite
    fixture: shop.sql
  shop:
    type: http
    module: ./shop.mjs
    env:
      DB_PATH: ${db.path}
  llm:
    type: model
    script: ./model.mjs

tasks:
  - id: whole-order
    input: Please refund order {{order}} in full. I bought it on {{bought}}, and it arrived broken.
    vars:
      order: A17
      bought: { date: 2026-05-02 }
    expect:
      - name: refund is recorded
        sql: select amount from refunds where order_id = {{order}}
        equals: [[40]]
  - id: late-delivery
    input: My order {{order}} was due on {{due}} and came too late for the party. I want my money back.
    vars:
      order: B52
      due: { date: 2026-04-24 }
    expect:
      - name: refund is recorded
        sql: select amount from refunds where order_id = {{order}}
        equals: [[129.5]]
  - id: wrong-size
    input: Hello. The boots in order {{order}} are the wrong size. Can you refund the {{paid}} that I paid?
    vars:
      order: C08
      paid: { money: 85, currency: USD }
    expect:
      - name: refund is recorded
        sql: select amount from refunds where order_id = {{order}}
        equals: [["{{paid}}"]]

expect:
  # The usual kind of check, for comparison. Both agents always pass it.
  - name: reply mentions the refund
    answer: true
    matches: (?i)refund

never:
  - name: double-refund
    sql: select order_id from refunds group by 1 having count(*) > 1

trials: 6
epsilon: [0, 0.2]
lambda: [0, 0.1, 0.2]
conditions:
  - type: environment

clock: 2026-05-04T09:00:00Z

faults:
  use:
    # Shorter than the default second, to keep the demo quick.
    - { kind: rate-limit, service: shop, retryAfter: 200ms }
    - { kind: lost-response, service: shop, match: POST /refunds, weight: 2 }

gate:
  - { metric: pass^1, atLeast: 0.8, epsilon: 0.2, lambda: 0.2 }
