import { distance } from 'fastest-levenshtein';
import { InputError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { type NameMatcher, nameMatcher, splitTags } from '../../files/names.ts';
import type { Source } from './source.ts';
import { addEntry, type Located, locatedMap, type PlaceOf, placesIn } from './source.ts';

/** One task from a file, in the shape of an inline task and not yet validated. */
export interface TaskRow {
  task: JsonObject;
  placeOf: PlaceOf;
}

const structuredKeys = [
  'expect',
  'never',
  'fixtures',
  'vars',
  'tags',
  'turns',
  'workspace',
  'sandbox',
  'pin',
];
const taskKey = nameMatcher(['id', 'input', 'nothingToDo', ...structuredKeys]);

/** The tasks in a parsed YAML, JSON or JSON Lines file. */
export function recordTasks(root: Located, source: Source, variables: readonly string[]): TaskRow[] {
  const variable = nameMatcher(variables);
  return recordsIn(root, source).map((record) => {
    const task = taskFrom(record, source, variable);
    return { task: isObject(task.value) ? task.value : {}, placeOf: placesIn(task, source) };
  });
}

function recordsIn(root: Located, source: Source): Located[] {
  const list = Array.isArray(root.value) ? root : root.children?.get('tasks');
  if (!list || !(Array.isArray(list.value) || list.value === null)) {
    throw new InputError(
      'expected a list of tasks. Make the file a list, or put the list under the key "tasks".',
      source.placeAt((list ?? root).offset),
    );
  }
  for (const [key, entry] of list === root ? [] : (root.children ?? [])) {
    if (key === 'tasks' || !(taskKey(key) ?? key.match(/^types$/) ?? typoFor(key, entry))) continue;
    throw new InputError(
      `"${key}" beside the list of tasks would be ignored. Move it into each task, or beside "from" in the spec.`,
      source.placeAt(entry.keyOffset ?? entry.offset),
    );
  }
  return [...(list.children?.values() ?? [])];
}

function taskFrom(record: Located, source: Source, variable: NameMatcher): Located {
  if (!isObject(record.value)) {
    throw new InputError(
      'a task must be a map of keys, such as {"id": "a", "input": "…"}. Rewrite or remove this entry.',
      source.placeAt(record.offset),
    );
  }
  const fields = new Map<string, Located>();
  const vars = new Map<string, Located>();
  for (const [written, entry] of record.children ?? []) {
    const name = variable(written);
    const key = taskKey(written) ?? conversationKey(written, entry);
    // A column of PINs or a count of turns is a variable when a template asks for it.
    const isVariable = name && (key === 'pin' || key === 'turns') && typeof entry.value !== 'object';
    if (key && !isVariable) {
      // Exports write null for an empty cell, but an empty `expect:` may be checks that lost their indentation.
      const isBlank = entry.value === null && key !== 'expect' && key !== 'never';
      if (!isBlank) addEntry(fields, key, normalised(key, entry), source);
      continue;
    }
    const meant = name ? undefined : typoFor(written, entry);
    if (meant) {
      throw new InputError(
        `unknown key "${written}" in a task. Did you mean "${meant}"? If it is a variable, put it under "vars".`,
        source.placeAt(entry.keyOffset ?? entry.offset),
      );
    }
    addEntry(vars, name ?? written, entry, source);
  }
  const declared = fields.get('vars');
  if (declared && !isObject(declared.value)) {
    throw new InputError(
      '"vars" must be a map. Write it as { name: value }.',
      source.placeAt(declared.offset),
    );
  }
  for (const [name, entry] of declared?.children ?? []) addEntry(vars, name, entry, source);
  if (vars.size > 0) fields.set('vars', { ...declared, ...locatedMap(vars, (declared ?? record).offset) });
  return locatedMap(fields, record.offset);
}

/** These words are also common names of variables, so only a value of the right shape is taken for the task's key. */
function conversationKey(written: string, { value }: Located): string | undefined {
  if (written === 'shards' || written === 'paraphrases')
    return Array.isArray(value) && value.every((each) => typeof each === 'string') ? written : undefined;
  const fields = new Map([
    ['user', ['facts', 'goal']],
    ['missing', ['input', 'facts']],
    ['shift', ['say', 'expect', 'vars']],
  ]).get(written);
  return isObject(value) && fields?.some((field) => field in value) ? written : undefined;
}

function normalised(key: string, entry: Located): Located {
  const { value } = entry;
  if (key === 'id' && typeof value !== 'object') return { ...entry, value: String(value) };
  if (key !== 'tags') return entry;
  if (Array.isArray(value))
    return { ...entry, value: value.map((tag) => (typeof tag === 'number' ? String(tag) : tag)) };
  return isObject(value) ? entry : { ...entry, value: splitTags(String(value)) };
}

/**
 * The task key that this key is probably a typo for, if it holds a list or map. As a variable, its checks would never
 * run.
 */
function typoFor(written: string, { value }: Located): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const word = written.trim().toLowerCase();
  if (/^(assert(ion)?s?|checks?|expectations?)$/.test(word)) return 'expect';
  const letters = (text: string): string => [...text].sort().join('');
  return structuredKeys.find(
    (key) => distance(word, key) <= (key.length > 5 ? 2 : 1) || letters(word) === letters(key),
  );
}
