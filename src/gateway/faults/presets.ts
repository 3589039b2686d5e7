interface Preset {
  lambda: number;
  /** Entries of `faults.use`. */
  use: { kind: string; weight: number; once?: true }[];
}

/** The fault mixes of ReliabilityBench (arXiv 2601.06112), each with the share of calls that it really fails. */
export const presets = {
  light: {
    lambda: 0.075,
    use: [
      { kind: 'timeout', weight: 0.4 },
      { kind: 'latency', weight: 0.3 },
      { kind: 'empty', weight: 0.3 },
    ],
  },
  medium: {
    lambda: 0.175,
    use: [
      { kind: 'timeout', weight: 0.25 },
      { kind: 'rate-limit', weight: 0.25 },
      { kind: 'partial', weight: 0.2 },
      // A drift that lasted would hit every later call, and so far more of them than λ says.
      { kind: 'schema-drift', weight: 0.15, once: true },
      { kind: 'stale', weight: 0.15 },
    ],
  },
} satisfies Record<string, Preset>;

export const presetNames = Object.keys(presets) as (keyof typeof presets)[];
