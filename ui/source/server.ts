import type { ActionEvent, ActionRequest } from '../../src/commands/viewer/actions.ts';
import { keep, kept } from '../storage.ts';
import type { Source } from './source.ts';

export function serverSource(): Source {
  // Taken out of the address, so that a link which the user copies does not carry it.
  const given = new URLSearchParams(location.search).get('token');
  if (given) keep('token', given);
  // Where the browser stores nothing, a reload needs it there.
  if (kept('token') === given) history.replaceState(history.state, '', location.pathname + location.hash);

  const post = (path: string, id: string, request: ActionRequest, signal?: AbortSignal): Promise<Response> =>
    ask(`${path}?${new URLSearchParams({ id })}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(request),
      signal,
    });
  return {
    runs: () => get('runs'),
    headline: (run) => get(`runs/${run}/headline`),
    overview: (run) => get(`runs/${run}/overview`),
    reading: (run) => get(`runs/${run}/reading`),
    probe: (run) => get(`runs/${run}/probe`),
    production: (run, suite, agent) => get(`runs/${run}/production?${new URLSearchParams({ suite, agent })}`),
    trials: (run, query) => get(`runs/${run}/trials?${new URLSearchParams(query as Record<string, string>)}`),
    trial: (run, id) => get(`runs/${run}/trial?${new URLSearchParams({ id })}`),
    state: (run, hash) => get(`runs/${run}/states/${encodeURIComponent(hash)}`),
    compare: (runs) => get(`compare?${new URLSearchParams(runs.map((run) => ['run', run]))}`),
    history: ({ name = '', branch = '' }) => get(`history?${new URLSearchParams({ name, branch })}`),
    actions: {
      budget: async (run, id, request) => (await post(`runs/${run}/budget`, id, request)).json(),
      async *act(run, id, request, signal) {
        const { body } = await post(`runs/${run}/act`, id, request, signal);
        const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
        let unfinished = '';
        for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
          const lines = (unfinished + read.value).split('\n');
          unfinished = lines.pop() ?? '';
          yield* lines.map((line): ActionEvent => JSON.parse(line));
        }
      },
    },
  };
}

async function get<Value>(path: string): Promise<Value> {
  return (await ask(path)).json();
}

async function ask(path: string, options: RequestInit = {}): Promise<Response> {
  const token = new URLSearchParams(location.search).get('token') ?? kept('token');
  const headers = { ...options.headers, Authorization: `Bearer ${token}` };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error('The viewer has stopped. Start it again with "seatrial view".');
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}
