import type { ProviderName } from '../../../../gateway/protocols/models/model-api.ts';

// Where a call goes in a cloud: its region, its project and its path.

/** What the agent gets as its Google project, and as its region where the spec does not spell that out. */
export const standInPlace = 'seatrial-stand-in';

/** Google's Python client sends its usual paths only to an address that ends so. */
export const vertexSuffix = '/aiplatform.googleapis.com';

/** The region that a cloud's address names. */
export function regionIn(upstream: string): string | undefined {
  if (upstream.startsWith('https://aiplatform.googleapis.com')) return 'global';
  const aws = /\bbedrock-[\w-]+\.([a-z\d-]+)\.(?:(?:vpce\.)?amazonaws\.com|api\.aws)/;
  const google = /\/\/(?:([a-z\d-]+)-aiplatform|aiplatform\.(\w+)\.rep)\.googleapis\.com/;
  return aws.exec(upstream)?.[1] ?? google.exec(upstream)?.slice(1).find(Boolean);
}

/** The part of an address at which a cloud's own paths start, or all of it for another provider. */
const roots: Partial<Record<ProviderName, RegExp>> = {
  azure: /\/openai\/.*/s,
  bedrock: /\/(model|anthropic|openai|v1)\/.*/s,
  vertex: /\/v\d\w*\/(projects|publishers)\/.*/s,
};

export function cloudRoot(provider: ProviderName, url: string): string {
  return url.replace(roots[provider] ?? /$/, '');
}

/**
 * A path under Azure's bare endpoint. Its clients send the whole of it, unless they were given OpenAI's base URL.
 * Those that name a dated `api-version` then want no /v1.
 */
export function azurePath(prefix: string, path: string): string {
  const root = prefix.replace(/\/openai(\/.*)?$/, '');
  if (/^\/(openai|anthropic)\//.test(path)) return root + path;
  const rest = path.replace(/^\/v1(?=\/)/, '');
  if (root !== prefix) return prefix + rest;
  if (rest === path) return root + path;
  const isDated = rest.startsWith('/deployments/') || /[?&]api-version=\d/.test(rest);
  return `${root}/openai${isDated ? '' : '/v1'}${rest}`;
}

/**
 * A path to Vertex in the real project and region, or undefined if it needs a project and there is none.
 * A project or region that the agent names itself stays.
 */
export function inProject(path: string, project: string | undefined, region = 'global'): string | undefined {
  const [inStandIn, atStandIn] = [`/projects/${standInPlace}`, `/locations/${standInPlace}`];
  if (!project && path.includes(`${inStandIn}/locations/`)) return undefined;
  // A client that has a key names neither.
  const placed = project
    ? path.replace(/(?<=\/v\d\w*)(?=\/publishers\/[^?]+(:|%3A))/, inStandIn + atStandIn)
    : path;
  return placed
    .replace(`${inStandIn}/locations/`, `/projects/${encodeURIComponent(project ?? '')}/locations/`)
    .replace(`${atStandIn}/`, `/locations/${encodeURIComponent(region)}/`);
}
