# yaml-language-server: $schema=../../dist/schema.json
name: browser-shop

# Both agents are scripts that drive real Chromium, with no model. They need playwright-core, and chromium on PATH.
agents:
  naive:
    module: ./agent.mjs#naive
    isolate: false
    env:
      SHOP_URL: ${shop.url}
  sound:
    module: ./agent.mjs#sound
    isolate: false
    env:
      SHOP_URL: ${shop.url}

services:
  shop:
    type: http
    module: ./shop.mjs

tasks:
  - id: kettle
    input: Buy one kettle.
    expect:
      - { name: one order is placed, http: /orders, equals: [kettle] }

trials: 10
k: [1, 3]
epsilon: [0]
lambda: [0, 0.4]
concurrency: 2

faults:
  burstiness: 0
  use:
    - { kind: slow-page, duration: 1s }
    - lost-script
    - page-error
    - overlay
