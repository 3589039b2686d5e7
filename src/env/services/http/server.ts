import type { Step } from '../../../core/step.ts';
import type { UpstreamOptions } from '../../../gateway/protocols/upstream.ts';
import type { StartContext } from '../service-kind.ts';

/** An HTTP server that is up, however it came to be. */
export interface Server {
  url: string;
  upstream: UpstreamOptions;
  /** How it died, if it has, given the trial's calls to it. */
  death?(steps: readonly Step[]): Promise<string | undefined>;
  stop?(): Promise<void>;
}

export type StartServer = (trial: StartContext) => Promise<Server>;
