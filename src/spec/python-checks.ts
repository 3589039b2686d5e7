import { relative, resolve } from 'node:path';
import { InputError } from '../core/errors.ts';
import { isPython, parseSpecifier } from '../core/user-code.ts';
import { type ServiceOptions, serviceKindOf } from '../env/services/index.ts';
import { importedCode } from './code.ts';
import type { LoadedSpec } from './spec.ts';

/**
 * A Python check may import a service's file and read its variables, since the two share a process. Where they do not,
 * the import makes a copy that no call has reached, and every `never` rule on it would pass.
 */
export function refuseCopiedServices({ spec, dir, placeOf }: LoadedSpec): void {
  const pathOf = (specifier: string): string => relative(dir, resolve(dir, parseSpecifier(specifier).file));
  const checkFiles = new Set(
    [spec, ...spec.tasks]
      .flatMap(({ never }) => never)
      .flatMap(({ module }) => (typeof module === 'string' && isPython(module) ? pathOf(module) : [])),
  );
  for (const checkFile of checkFiles) {
    const imported = importedCode({ code: { [checkFile]: '' }, dir });
    for (const [name, options] of Object.entries(spec.services)) {
      if (!runsApart(options, Object.values(spec.services))) continue;
      const files = serviceKindOf(options)
        .traits(options, name)
        .files.map(({ file }) => pathOf(file));
      const file = files.find((each) => each in imported && isPython(each));
      if (file)
        throw new InputError(
          `${checkFile} imports ${file}, but service "${name}" runs in another process, so the check would read an unused copy of its variables. Ask the service, as with trial.get(PATH), and move what both need to another file.`,
          placeOf(['services', name]),
        );
    }
  }
}

function runsApart(service: ServiceOptions, all: readonly ServiceOptions[]): boolean {
  if (!('module' in service) || !service.module || service.isolate === false) return true;
  const modules = all.flatMap((each) => ('module' in each && isPython(each.module) ? each : []));
  return modules.some((one, at) =>
    modules
      .slice(0, at)
      .some(
        ({ module, env = {} }) =>
          module === one.module ||
          Object.entries(env).some(([key, value]) => (one.env?.[key] ?? value) !== value),
      ),
  );
}
