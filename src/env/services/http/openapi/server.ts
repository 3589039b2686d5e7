import type { HttpRequest, Reply } from '../../../../core/call.ts';
import type { JsonObject } from '../../../../core/json.ts';
import { seededRandom } from '../../../../core/random.ts';
import { placeholdersIn } from '../../../../core/template.ts';
import { isPython } from '../../../../core/user-code.ts';
import { jsonReply } from '../../../../gateway/protocols/content.ts';
import type { PrepareContext } from '../../service-kind.ts';
import { type ModuleOptions, moduleFactory, type StartServer } from '../servers.ts';
import { serveStandIn, splitPath } from '../stand-in.ts';
import type { Api, Operation } from './api.ts';
import { Crud } from './crud.ts';
import type { Description } from './description.ts';
import { readFixture } from './fixture.ts';
import { type Handler, handlersIn, resourceStore } from './handlers.ts';
import { IdempotencyKeys } from './idempotency.ts';
import { pythonHandlers } from './python-handlers.ts';
import { Store } from './store.ts';
import { Refusal } from './validation.ts';
import { errorBody } from './values.ts';

interface Options extends ModuleOptions {
  fixture?: string | JsonObject;
  module?: string;
  idempotencyHeader?: string;
}

/** The time of a fixture's items that state none, if the spec has no clock. Every trial must start from the same state. */
const fixtureTime = '2025-01-01T00:00:00Z';

/** A stand-in for the API that an OpenAPI file describes, with a store of its own in each trial. */
export async function openApiServer(
  description: Description,
  options: Options,
  run: PrepareContext,
): Promise<StartServer> {
  const { api, resources, validator } = description;
  const { fixture = {}, module, idempotencyHeader } = options;
  const isPerTask =
    placeholdersIn([fixture, typeof fixture === 'string' ? [] : Object.keys(fixture)]).length > 0;
  const shared = isPerTask ? [] : await readFixture(fixture, description, run.specDir);
  const callModule =
    module === undefined
      ? undefined
      : await (isPython(module) ? pythonHandlers : moduleFactory)(module, options, run);

  return async (trial) => {
    const { scope, env, fixtures } = trial;
    const now = (): Date => new Date(Date.now() + Number(env.SEATRIAL_CLOCK_OFFSET_MS ?? 0));
    const store = new Store(api.schemas, resources, seededRandom('ids', run.name));
    const own = [...(isPerTask ? [fixture] : []), ...fixtures].map((each) =>
      readFixture(each, description, run.specDir, scope),
    );
    for (const { at, items } of [shared, ...(await Promise.all(own))].flat())
      store.seed(at, items, new Date(env.SEATRIAL_CLOCK ?? fixtureTime));

    const made = await callModule?.(trial, { store: resourceStore(description, store, now) });
    const handlers = module === undefined ? new Map<Operation, Handler>() : handlersIn(made, module, api);
    const crud = new Crud(api, resources, store, now);
    const keys = new IdempotencyKeys(api, idempotencyHeader);

    async function answer(request: HttpRequest): Promise<Reply> {
      const [pathname] = splitPath(request.path);
      const routed =
        api.route(request.method, pathname) ??
        (request.method === 'HEAD' ? api.route('GET', pathname) : undefined);
      if (!routed) return noRoute(api, request.method, pathname);
      try {
        const input = await validator.inputOf(routed, request);
        const next = (): Reply => crud.answer(input);
        return await keys.once(input, async () => handlers.get(routed.operation)?.(input, next) ?? next());
      } catch (error) {
        if (error instanceof Refusal) return refused(api, routed.operation, error, now());
        throw error;
      }
    }

    return {
      ...(await serveStandIn(answer)),
      contents: {
        hasTables: true,
        changes: async () => store.takeChanges(),
        state: async () => store.state(),
      },
    };
  };
}

/** The real API has no such operation either, so this is the agent's mistake. */
function noRoute(api: Api, method: string, pathname: string): Reply {
  const allowed = [...new Set(api.routes(pathname).map(({ operation }) => operation.method))];
  const message = `the API has no operation ${method} ${pathname}`;
  const body = { message, error: { message } };
  return allowed.length > 0 ? jsonReply(405, body, [['allow', allowed.join(', ')]]) : jsonReply(404, body);
}

function refused(api: Api, operation: Operation, refusal: Refusal, now: Date): Reply {
  const status = refusal.status === 'invalid' ? ('422' in operation.responses ? 422 : 400) : refusal.status;
  const { shape } = api.declared(operation, [String(status), '4XX', 'default'], status);
  return jsonReply(status, errorBody(api.schemas, shape, status, refusal.message, now));
}
