import { InputError, messageOf, type Place, type SpecPath } from '../../../../core/errors.ts';
import { type Model, ModelError, type ModelRole, type Models } from '../../../../core/own-model.ts';
import { expand, type Scope } from '../../../../core/template.ts';
import { milliseconds } from '../../../../core/time.ts';
import { providerAt } from '../providers.ts';
import { scriptedModel } from '../script.ts';
import { upstreamModel } from '../upstream.ts';
import { persist } from './attempt.ts';
import { jsonInText, withoutThinking } from './json-in-text.ts';
import { byRole, type ModelsOptions, type OwnModelOptions } from './options.ts';
import { requestsFor } from './request.ts';

/** These models belong to no trial, so their settings can read only the environment. */
const scope: Scope = { values: {}, references: {} };

/** A script costs nothing. Left unknown, its cost would stop a run that has a budget in dollars. */
const free = { '*': { input: 0, output: 0 } };

/** A wrong key, no credit, or a wrong address or name. */
const lasting = [401, 402, 404];
/** The request's form was refused, and a plainer one may do. */
const malformed = [400, 422];

/** The spec's `models`, ready to be asked. They hold nothing open, so there is nothing to close. */
export async function openModels(
  options: ModelsOptions | undefined,
  specDir: string,
  placeOf: (path: SpecPath) => Place,
): Promise<Models> {
  const models: Models = {};
  for (const [role, own] of byRole(options)) {
    models[role] = await openModel(role, own, specDir).catch((error: unknown) => {
      throw new InputError(`the ${role} model: ${messageOf(error)}`, placeOf(['models', role]));
    });
  }
  return models;
}

async function openModel(role: ModelRole, options: OwnModelOptions, specDir: string): Promise<Model> {
  const { script, upstream = '', settings, timeout = '2m' } = options;
  const name = options.model ? expand(options.model, scope) : (script ?? '');
  const address = expand(upstream, scope);
  if (!script && !URL.canParse(address)) throw new Error('"upstream" is not an address.');
  const provider = options.provider ?? providerAt(address);
  const start = await (script
    ? scriptedModel(script, { ...free, ...options.prices }, { specDir })
    : upstreamModel(upstream, options));

  return {
    name,
    async ask(question) {
      const { endpoint, stop } = await start({ scope, random: question.random });
      const requests = requestsFor(question, provider, name, settings).slice(0, script ? 1 : undefined);
      let refusal = new ModelError(`the ${role} model could not be asked`);
      try {
        for (const request of requests) {
          const result = await persist(endpoint, request, milliseconds(timeout), question.signal);
          if ('usage' in result) {
            const { text, usage } = result;
            return question.schema
              ? { text, data: jsonInText(text), usage }
              : { text: withoutThinking(text), usage };
          }
          refusal = new ModelError(
            `the ${role} model ${result.problem}`,
            lasting.includes(result.status ?? 0),
          );
          if (!malformed.includes(result.status ?? 0)) break;
        }
        throw refusal;
      } finally {
        await stop();
      }
    },
  };
}
