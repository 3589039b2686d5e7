import type { Endpoint, Service } from '../../../core/service.ts';
import type { StartContext } from '../service-kind.ts';

/** A model needs so little of a trial that it can also be started outside one. */
export type StartModel = (
  context: Pick<StartContext, 'scope' | 'random'>,
) => Promise<Service & { endpoint: Endpoint }>;
