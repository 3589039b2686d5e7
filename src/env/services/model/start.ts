import type { Endpoint, Service } from '../../../core/service.ts';
import type { TrialContext } from '../service-kind.ts';

/** A model needs so little of a trial that it can also be started outside one. */
export type StartModel = (
  context: Pick<TrialContext, 'scope' | 'random'>,
) => Promise<Service & { endpoint: Endpoint }>;
