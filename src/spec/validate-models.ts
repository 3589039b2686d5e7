import type { Json } from '../core/json.ts';
import { placeholdersIn } from '../core/template.ts';
import { ownModelTraits } from '../env/services/model/own/options.ts';
import { inside } from './mistakes.ts';
import { checkPlaceholders } from './placeholders.ts';
import type { Review } from './review.ts';

export function validateModels({ spec, origin, code, mistakes }: Review): void {
  for (const { role, files } of ownModelTraits(spec.models)) {
    const at = inside(origin, 'models', role);
    const options = spec.models?.[role] as Json;
    code.add(files, at);
    // No run asks it, so no run needs its key.
    if (role === 'paraphrase') continue;
    if (placeholdersIn(options).every(({ name }) => name.startsWith('env.')))
      checkPlaceholders(options, at, { tasks: [], services: {}, secrets: {}, hasInput: false }, mistakes);
    else mistakes.add(at.placeOf([]), `the ${role} model may read only the environment, as in \${env.NAME}.`);
  }
}
