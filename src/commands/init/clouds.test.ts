import { expect, it } from 'vitest';
import { modelApiFor } from '../../gateway/protocols/models/index.ts';
import { post } from '../../gateway/protocols/models/requests.fixture.ts';
import { cloudService, withoutSignIns } from './clouds.ts';
import { Secrets } from './secrets.ts';

const key = 'key-0123456789';
const bearer = [['authorization', `Bearer ${key}`]];

function seen(url, headers = []) {
  const { origin, pathname, search } = new URL(url);
  const request = post(pathname + search, {}, headers);
  return { origin, request, status: 200, provider: modelApiFor(request)?.provider, byVariable: false };
}

const azure = 'https://r.openai.azure.com';
const vertex = 'https://us-east5-aiplatform.googleapis.com';
const gemini = `${vertex}/v1beta1/projects/shop/locations/us-east5/publishers/google/models/m:generateContent`;
const bedrock = 'https://bedrock-runtime.us-east-1.amazonaws.com';

it.each([
  [
    seen(`${azure}/openai/deployments/d/chat/completions?api-version=2024-10-21`, [['api-key', key]]),
    { MY_KEY: key, OPENAI_API_VERSION: '2024-10-21' },
    { provider: 'azure', upstream: azure, apiKey: '${env.MY_KEY}' },
    { MY_KEY: 'seatrial-stand-in', OPENAI_API_VERSION: '2024-10-21' },
    [],
  ],
  [
    seen(`${azure}/openai/responses?api-version=2025-04-01`, bearer),
    {},
    { provider: 'azure', upstream: azure, credentials: '${env.AZURE_CREDENTIALS}' },
    {},
    ['AZURE_CREDENTIALS'],
  ],
  [
    seen(gemini, bearer),
    {},
    { provider: 'vertex', upstream: vertex, project: 'shop', credentials: '${env.GOOGLE_CREDENTIALS}' },
    {},
    ['GOOGLE_CREDENTIALS'],
  ],
  [
    seen(`${bedrock}/model/m/converse`, bearer),
    { AWS_BEARER_TOKEN_BEDROCK: key },
    { provider: 'bedrock', upstream: bedrock, apiKey: '${env.AWS_BEARER_TOKEN_BEDROCK}' },
    {},
    [],
  ],
])('drafts a model for a call to $origin', (call, env, settings, agentEnv, unset) => {
  const secrets = new Secrets(env, [], [call.request]);
  expect(cloudService(call, env, secrets)).toEqual({ settings, agentEnv });
  expect([...secrets.unset]).toEqual(unset);
});

it("makes no service of the server at which the command signed in to its model's cloud", () => {
  const [signIn, model] = [seen('https://oauth2.googleapis.com/token'), seen(gemini)];
  expect(withoutSignIns([signIn, model])).toEqual([model]);
  expect(withoutSignIns([signIn])).toEqual([signIn]);
});
