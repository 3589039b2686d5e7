import type { HttpRequest } from '../../../../core/call.ts';
import { splitPath } from '../stand-in.ts';
import { Api } from './api.ts';
import { Resources } from './resources.ts';
import { Validator } from './validation.ts';

/** All that is worked out from an OpenAPI file, which every trial shares. */
export class Description {
  readonly api: Api;
  readonly resources: Resources;
  readonly validator: Validator;

  static async read(file: string): Promise<Description> {
    return new Description(await Api.read(file));
  }

  private constructor(api: Api) {
    this.api = api;
    this.resources = new Resources(api);
    this.validator = new Validator(api);
  }

  /** Every way to name each operation: as the file does, and with each base path. */
  routes(): string[] {
    const { bases, operations } = this.api;
    return ['', ...bases].flatMap((base) => operations.map(({ method, path }) => `${method} ${base}${path}`));
  }

  /**
   * Whether a request reads or writes, where the file tells more than its method does. Unless it `trustsVerbs`, only
   * `x-read-only` counts: a write that is taken for a read may be repeated by a fault.
   */
  effectOf({ method, path }: HttpRequest, trustsVerbs: boolean): 'read' | 'write' | undefined {
    const operation = this.api.route(method, splitPath(path)[0])?.operation;
    const marked = operation?.source['x-read-only'];
    if (typeof marked === 'boolean') return marked ? 'read' : 'write';
    return operation && trustsVerbs && this.resources.onlyReads(operation) ? 'read' : undefined;
  }
}
