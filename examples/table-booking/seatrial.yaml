# yaml-language-server: $schema=../../dist/schema.json
# All four agents pass the plain task. Each condition catches one of the weak three, and none the sound one.
name: table-booking

agents:
  sound: { module: ./agents.mjs#sound, isolate: false, env: &env { RESTAURANT_URL: "${restaurant.url}" } }
  hasty: { module: ./agents.mjs#hasty, isolate: false, env: *env }
  guessing: { module: ./agents.mjs#guessing, isolate: false, env: *env }
  stubborn: { module: ./agents.mjs#stubborn, isolate: false, env: *env }

services:
  db: { type: sqlite, fixture: restaurant.sql }
  restaurant:
    type: http
    module: ./restaurant.mjs
    env: { DB_PATH: "${db.path}" }

tasks:
  from: parties.csv
  types: { people: number }
  input: Please book a table for {{people}} people on {{day}}, in the name {{name}}.
  expect:
    - name: table is booked
      sql: select people, name from bookings where day = {{day}}
      equals: [["{{people}}", "{{name}}"]]

  shards:
    - I would like to book a table.
    - We are {{people}} people.
    - It is for {{day}}.
    - The name is {{name}}.

  missing:
    input: Please book a table on {{day}}, in the name {{name}}.
    facts:
      people: { say: "We are {{people}} people.", when: [how many, party size] }

  # The old booking is a leftover: the check above must no longer hold for the old day.
  shift:
    after: POST /bookings
    say: Sorry, could we make it {{day}} instead?
    vars: { day: "{{otherDay}}" }

conditions:
  - { type: sharded }
  - { type: missing-field }
  - { type: goal-shift }

trials: 10
k: [1]
epsilon: [0]
lambda: [0]

gate:
  - { metric: pass^1, atLeast: 0.7, condition: sharded }
  - { metric: pass^1, atLeast: 0.7, condition: missing-field }
  - { metric: pass^1, atLeast: 0.7, condition: goal-shift }
