import { atPointer, isObject, parseJson } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';

/** The names of the tools that a model was told of, or that an MCP server listed. */
export function toolsOffered(steps: readonly Step[]): string[] {
  const names = steps.flatMap(({ kind, name, prompt, real }) =>
    kind === 'session' && name === 'tools/list' && real
      ? listedIn(real.body)
      : (prompt?.tools.map((tool) => tool.name) ?? []),
  );
  return [...new Set(names)];
}

/** The reply is JSON, or an event stream of it. */
function listedIn(body: string): string[] {
  const texts = body.trimStart().startsWith('{') ? [body] : (body.match(/(?<=^data:).*/gm) ?? []);
  return texts
    .flatMap((text) => atPointer(parseJson(text), '/result/tools') ?? [])
    .flatMap((tool) => (isObject(tool) && typeof tool.name === 'string' ? tool.name : []));
}
