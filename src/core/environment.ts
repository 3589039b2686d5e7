type Variables = Readonly<Record<string, string>>;

/** Later variables win, but for NODE_OPTIONS, which add up: each layer may have something to preload. */
export function mergeEnvironments(...layers: readonly Variables[]): Record<string, string> {
  const nodeOptions = layers.flatMap(({ NODE_OPTIONS }) => NODE_OPTIONS || []).join(' ');
  return Object.assign({}, ...layers, nodeOptions && { NODE_OPTIONS: nodeOptions });
}
