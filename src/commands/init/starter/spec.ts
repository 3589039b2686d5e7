/** The same in every language, but for how the agent is started and where the shop and the script are. */
export const starterSpec = (
  agent: string,
  shop: string,
  script: string,
): string => `# A small project that works as it is: seatrial run
version: 1

agent:
  ${agent}
  env:
    SHOP_URL: \${shop.url}

services: # fresh for every trial
  shop:
    type: http
    module: ${shop}
  llm:
    type: model
    # A script, not a language model. For a real one, put these in its place:
    #   upstream: https://api.openai.com/v1
    #   apiKey: \${env.OPENAI_API_KEY}
    script: ${script}

tasks:
  - id: refund
    input: Please refund order {{order}}. I bought it on {{bought}}, and it arrived broken.
    vars:
      order: A17
      bought: { date: 2026-05-02 } # a typed value may be respelt
    expect:
      - { http: /refunds, equals: [A17] }

never: # one hit fails the run
  - { name: double-refund, http: /refunds, atLeast: 2 }

trials: 5 # for each task and cell; use 30 or more for figures to trust
epsilon: [0, 0.2] # how much the input is reworded
lambda: [0, 0.3] # the share of calls that meet a fault
faults:
  use: [server-error, lost-response]
`;
