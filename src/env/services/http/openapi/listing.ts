import { header } from '../../../../core/headers.ts';
import { isObject, type Json, type JsonObject } from '../../../../core/json.ts';
import type { HeaderList } from '../../../../core/step.ts';
import { splitPath, takeItOver, Unanswerable } from '../stand-in.ts';
import type { Api, Parameter } from './api.ts';
import type { Collection } from './resources.ts';
import { type Shape, snakeCase } from './schemas.ts';
import { type Input, Refusal } from './validation.ts';
import { completed, holds } from './values.ts';

/** The usual names of the parameters that choose a page, in snake case. */
const pagingNames = {
  size: /^(limit|per_page|page_(size|limit)|size|max_results|max_items|top|take|count)$/,
  offset: /^(offset|skip|start_(at|index)|page_offset)$/,
  page: /^page(_(number|num|no))?$/,
  after: /^(starting_after|after|after_id)$/,
  before: /^(ending_before|before|before_id)$/,
  token: /^((page|next|next_page|continuation|pagination)_token|(start_|page_|next_)?cursor)$/,
  sort: /^(sort|sort_by|order_by|ordering)$/,
  direction: /^(direction|order|sort_(order|direction|dir))$/,
};

type Control = keyof typeof pagingNames;

const bounds: Record<string, (order: number) => boolean> = {
  gt: (order) => order > 0,
  gte: (order) => order >= 0,
  lt: (order) => order < 0,
  lte: (order) => order <= 0,
};

/** For a query parameter that would change the reply in a way that the file does not tell. To ignore it would be to lie. */
export function unknownParameter(name: string): Unanswerable {
  return new Unanswerable(`it does not know what "${name}" does. ${takeItOver}`);
}

/** The declared query parameters that may change a reply: all but keys and the API's version. */
export function queryParameters({ keyParameters }: Api, { operation }: Input): Parameter[] {
  return operation.parameters.filter(
    ({ name, in: place }) =>
      place === 'query' && !keyParameters.includes(name) && !/^api_(version|key)$/.test(snakeCase(name)),
  );
}

/** One page of a collection, filtered and ordered as a request asks. */
export class Page {
  readonly items: JsonObject[];
  readonly #api: Api;
  readonly #input: Input;
  readonly #collection: Collection;
  readonly #controls: Partial<Record<Control, Parameter>> = {};
  readonly #total: number;
  readonly #size: number;
  readonly #start: number;
  readonly #hasMore: boolean;

  constructor(api: Api, input: Input, collection: Collection, all: readonly JsonObject[]) {
    this.#api = api;
    this.#input = input;
    this.#collection = collection;
    const fields = [...new Set([collection.item.properties, ...all].flatMap(Object.keys))];
    const filters = queryParameters(api, input).flatMap((parameter) => {
      const control = this.#controlOf(parameter, fields);
      if (control) this.#controls[control] = parameter;
      return control ? [] : this.#filterOf(parameter, fields, all.length === 0);
    });
    const ordered = this.#ordered(all, fields);
    const fitting = ordered.filter((item) => filters.every((fits) => fits(item)));
    // The item of a cursor may no longer fit the filter, as when the agent has closed it.
    const fittingBefore = (index: number): number =>
      fitting.filter((item) => ordered.indexOf(item) < index).length;
    const [after, before] = (['after', 'before'] as const).map((control) => this.#indexOf(control, ordered));

    this.#total = fitting.length;
    this.#size = Math.max(0, Number(this.#value('size') ?? this.#describedSize() ?? Number.MAX_SAFE_INTEGER));
    const last = before === undefined ? undefined : fittingBefore(before);
    this.#start = Math.max(
      0,
      last !== undefined
        ? last - this.#size
        : after !== undefined
          ? fittingBefore(after + 1)
          : this.#offset(),
    );
    this.items = fitting.slice(this.#start, last ?? this.#start + this.#size);
    this.#hasMore = last === undefined ? this.#end < this.#total : this.#start > 0;
  }

  get #end(): number {
    return this.#start + this.items.length;
  }

  /** The fields around the list that say how much there is, and how to get more. */
  envelope(shape: Shape, now: Date, depth = 0): JsonObject {
    const { schemas } = this.#api;
    const fields = Object.entries(shape.properties).flatMap(([field, schema]): [string, Json][] => {
      const own = schemas.shapeOf(schema);
      const isNested =
        own.type === 'object' && depth < 2 && /^(meta|pag|links|response_metadata)/.test(snakeCase(field));
      const value = isNested ? this.envelope(own, now, depth + 1) : this.#factFor(snakeCase(field), own);
      return value === undefined ? [] : [[field, value]];
    });
    return completed(schemas, shape, Object.fromEntries(fields), now);
  }

  /** Those of the declared headers that tell of paging. */
  headers(declared: readonly string[]): HeaderList {
    const next = this.#nextUrl();
    return declared.flatMap((name): HeaderList => {
      if (name === 'link') return next ? [[name, `<${next}>; rel="next"`]] : [];
      return /^x-total(-count)?$/.test(name) ? [[name, String(this.#total)]] : [];
    });
  }

  #factFor(name: string, { type, nullable, keywords }: Shape): Json | undefined {
    const absent = nullable ? null : undefined;
    const pageNumber = Math.floor(this.#start / (this.#size || 1)) + this.#firstPage;
    const size = this.#size === Number.MAX_SAFE_INTEGER ? this.#total : this.#size;
    if (type === 'boolean')
      return /^(has_(more|next|next_page)|more|ok|success)$/.test(name)
        ? /^(ok|success)$/.test(name) || this.#hasMore
        : undefined;
    if (/^(total(_(count|items|results|size|elements|records))?|count)$/.test(name)) return this.#total;
    if (/^(total_pages|pages|page_count)$/.test(name)) return Math.ceil(this.#total / (this.#size || 1));
    if (/^(next|cursor$|continuation_token$)/.test(name)) {
      const next = this.#next();
      if (!next) return absent;
      if (type === 'integer') return Number(next.value);
      const isLink =
        keywords.format === 'uri' ||
        /(url|uri|link)$/.test(name) ||
        (name === 'next' && !this.#controls.token);
      return isLink ? this.#nextUrl() : next.value;
    }
    if (/^(first|last)_id$/.test(name)) return this.items.at(name === 'first_id' ? 0 : -1)?.id ?? absent;
    if (name === 'url') return splitPath(this.#input.request.path)[0];
    if (pagingNames.page.test(name) || name === 'current_page') return pageNumber;
    if (pagingNames.offset.test(name)) return this.#start;
    return pagingNames.size.test(name) ? size : undefined;
  }

  /** The parameter that asks for the next page, if there is one. */
  #next(): { name: string; value: string } | undefined {
    if (this.#end >= this.#total || this.items.length === 0) return undefined;
    const { token, page, offset, after } = this.#controls;
    const [parameter, value] = token
      ? [token, `from_${this.#end}`]
      : page
        ? [page, this.#end / this.#size + this.#firstPage]
        : offset
          ? [offset, this.#end]
          : [after, this.items.at(-1)?.[this.#collection.keys[0] ?? 'id']];
    return parameter && { name: parameter.name, value: String(value) };
  }

  #nextUrl(): string | undefined {
    const next = this.#next();
    if (!next) return undefined;
    const { path, headers } = this.#input.request;
    const [pathname, search] = splitPath(path);
    const query = new URLSearchParams(search);
    query.set(next.name, next.value);
    // With no port, it is a host that the service has claimed.
    const host = header(headers, 'host') ?? '';
    return `${/:\d+$/.test(host) ? 'http' : 'https'}://${host}${pathname}?${query}`;
  }

  #shapeOf({ schema }: Parameter): Shape {
    return this.#api.schemas.shapeOf(schema);
  }

  #valueOf(parameter: Parameter): Json | undefined {
    return this.#input.query[parameter.name] ?? this.#shapeOf(parameter).keywords.default ?? undefined;
  }

  #value(control: Control): Json | undefined {
    const parameter = this.#controls[control];
    return parameter && this.#valueOf(parameter);
  }

  #controlOf(parameter: Parameter, fields: readonly string[]): Control | undefined {
    const { type, values, keywords } = this.#shapeOf(parameter);
    const name = snakeCase(parameter.name);
    const control = (Object.keys(pagingNames) as Control[]).find((each) => pagingNames[each].test(name));
    if (control === 'direction')
      return values.some((value) => /^desc/i.test(String(value))) || !fields.includes(parameter.name)
        ? control
        : undefined;
    const isPaged = this.#input.operation.parameters.some((other) =>
      pagingNames.page.test(snakeCase(other.name)),
    );
    // `after` may be a date, and `size` that of a shirt.
    const isFilter = fields.includes(parameter.name) && name !== 'limit' && !isPaged;
    if (isFilter || /^date/.test(String(keywords.format))) return undefined;
    return control === 'page' && type === 'string' ? 'token' : control;
  }

  #describedSize(): string | undefined {
    return /default(?:s to| is|:)\s*`?(\d+)/i.exec(this.#controls.size?.description ?? '')?.[1];
  }

  get #firstPage(): number {
    const { page } = this.#controls;
    const { default: given, minimum } = page ? this.#shapeOf(page).keywords : {};
    return (given ?? minimum) === 0 ? 0 : 1;
  }

  #offset(): number {
    const token = this.#value('token');
    if (token) {
      const offset = /^from_(\d+)$/.exec(String(token))?.[1];
      if (offset === undefined) throw new Refusal('invalid', `"${token}" is no cursor of this list`);
      return Number(offset);
    }
    const pagesBefore = Number(this.#value('page') ?? this.#firstPage) - this.#firstPage;
    return Number(this.#value('offset') ?? 0) + pagesBefore * this.#size;
  }

  #indexOf(control: 'after' | 'before', items: readonly JsonObject[]): number | undefined {
    const key = this.#value(control);
    if (key === undefined || key === '') return undefined;
    const index = items.findIndex((item) => this.#collection.keys.some((field) => holds(item[field], key)));
    if (index >= 0) return index;
    throw new Unanswerable(
      `"${key}" is no item of the list, so it cannot tell where the page starts. Take the operation over in the service's "module".`,
    );
  }

  /** With nothing in the collection, any filter gives the same reply. */
  #filterOf(
    parameter: Parameter,
    fields: readonly string[],
    isEmpty: boolean,
  ): ((item: JsonObject) => boolean)[] {
    const wanted = this.#valueOf(parameter);
    const { values, keywords } = this.#shapeOf(parameter);
    if (wanted === undefined || isEmpty || (/^(all|any)$/.test(String(wanted)) && values.includes(wanted)))
      return [];
    const name = snakeCase(parameter.name).replace(/^filter_/, '');
    const field = fields.find((each) => snakeCase(each) === name);
    if (field === undefined && wanted === keywords.default) return [];
    const isRange = isObject(wanted) && Object.keys(wanted).every((key) => Object.hasOwn(bounds, key));
    if (field === undefined || wanted === '*' || (isObject(wanted) && !isRange))
      throw unknownParameter(parameter.name);
    return [
      ({ [field]: value = null }) => {
        if (isObject(wanted))
          return (
            value !== null &&
            Object.entries(wanted).every(([key, bound]) => bounds[key]?.(compare(value, bound)))
          );
        if (!Array.isArray(value)) return [wanted].flat().some((each) => holds(value, each));
        return (typeof wanted === 'string' ? wanted.split(',') : [wanted].flat()).every((each) =>
          holds(value, each),
        );
      },
    ];
  }

  /** In the order of creation, unless the request or the operation's description says otherwise. */
  #ordered(items: readonly JsonObject[], fields: readonly string[]): JsonObject[] {
    const { sort } = this.#controls;
    const [, minus, name = '', suffix] =
      /^(-?)(.*?)(?:[ :_](asc|desc))?$/is.exec(String(this.#value('sort') ?? '')) ?? [];
    const field = fields.find((each) => [name, `${name}_at`].map(snakeCase).includes(snakeCase(each)));
    if (sort && field === undefined && items.length > 1 && sort.name in this.#input.query)
      throw unknownParameter(sort.name);
    const sorted =
      field === undefined
        ? [...items]
        : items.toSorted((a, b) => compare(a[field] ?? null, b[field] ?? null));
    const direction = minus ? 'desc' : (suffix ?? this.#value('direction'));
    const isNewestFirst = /most recent[^.]* first|newest[^.]* first|reverse chronological/i.test(
      String(this.#input.operation.source.description),
    );
    return (direction === undefined ? isNewestFirst && !field : /^desc/i.test(String(direction)))
      ? sorted.reverse()
      : sorted;
  }
}

function compare(one: Json, other: Json): number {
  if (typeof one === 'number') return one - Number(other);
  return Number(String(one) > String(other)) - Number(String(one) < String(other));
}
