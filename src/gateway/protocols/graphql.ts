import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  Kind,
  parse,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';
import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import type { Operation } from '../../core/operation.ts';

/** The text of each automatic persisted query that the agent has sent in this trial, by its hash. */
export type PersistedTexts = Map<string, string>;

const requestKeys = ['query', 'operationName', 'variables', 'extensions'];
/** Where the draft standard, Relay and other clients put the id of a stored document. */
const idKeys = ['documentId', 'doc_id', 'queryId', 'id'];

/**
 * The operations that one GraphQL request may run, or none if it is not GraphQL. Unless the route says that it is
 * (`expected`), a request with any other key is taken for something else, such as a call that saves a query.
 */
export function graphqlOperations(given: JsonObject, expected: boolean, texts: PersistedTexts): Operation[] {
  if (!expected && !Object.keys(given).every((key) => requestKeys.includes(key))) return [];
  const variables = objectIn(given.variables);
  const request = { ...given, ...(variables && { variables }) };
  const name = (typeof given.operationName === 'string' && given.operationName) || undefined;
  const hash = atPointer(objectIn(given.extensions), '/persistedQuery/sha256Hash');
  const sent = typeof given.query === 'string' ? given.query : '';
  if (typeof hash === 'string' && sent) texts.set(hash, sent);
  const text = sent || (typeof hash === 'string' && texts.get(hash));
  if (text) return operationsOf(documentOf(text), name, variables ?? {}, request);

  const id = hash ?? idKeys.map((key) => given[key]).find(Boolean) ?? (expected ? name : undefined);
  if (id === undefined) return [];
  const fields = [{ name: asText(id).replace(/^(sha256:)?([\da-f]{12})[\da-f]+$/, '$2'), arguments: {} }];
  return [{ type: 'persisted', name, fields, arguments: request }];
}

/** In a URL or a form, an object is written as JSON text. */
function objectIn(value: Json | undefined): JsonObject | undefined {
  const data = typeof value === 'string' ? parseJson(value) : value;
  return isObject(data) ? data : undefined;
}

function documentOf(text: string): DocumentNode['definitions'] {
  try {
    return parse(text, { noLocation: true }).definitions;
  } catch {
    return [];
  }
}

/** If the request chooses none of a document's operations, all are listed: servers differ in what they then run. */
function operationsOf(
  definitions: DocumentNode['definitions'],
  chosen: string | undefined,
  variables: JsonObject,
  request: JsonObject,
): Operation[] {
  const all = definitions.filter((each) => each.kind === Kind.OPERATION_DEFINITION);
  const named = all.filter(({ name }) => chosen !== undefined && name?.value === chosen);
  const fragments = definitions.filter((each) => each.kind === Kind.FRAGMENT_DEFINITION);
  return (named.length > 0 ? named : all).map(
    ({ operation, name, selectionSet, variableDefinitions = [] }) => {
      const defaults = variableDefinitions.flatMap(({ variable, defaultValue }) =>
        defaultValue ? [[variable.name.value, valueFromASTUntyped(defaultValue)]] : [],
      );
      const values = { ...Object.fromEntries(defaults), ...variables };
      const fields = rootFields(selectionSet, fragments).map((field) => {
        const given = (field.arguments ?? []).map((each) => [
          each.name.value,
          valueFromASTUntyped(each.value, values),
        ]);
        // Through JSON, to drop the variables that were given no value.
        return {
          name: field.name.value,
          arguments: objectIn(JSON.stringify(Object.fromEntries(given))) ?? {},
        };
      });
      return { type: `${operation}`, name: name?.value, fields, arguments: request };
    },
  );
}

/** By their own names and not their aliases, through any fragments. Fields with one alias are run once. */
function rootFields(root: SelectionSetNode, fragments: readonly FragmentDefinitionNode[]): FieldNode[] {
  const fields = new Map<string, FieldNode>();
  const sets = new Set([root]);
  for (const { selections } of sets)
    for (const each of selections) {
      if (each.kind === Kind.FIELD) fields.set(`${(each.alias ?? each.name).value} ${each.name.value}`, each);
      else if (each.kind === Kind.INLINE_FRAGMENT) sets.add(each.selectionSet);
      else
        for (const { name, selectionSet } of fragments)
          if (name.value === each.name.value) sets.add(selectionSet);
    }
  const own = [...fields.values()].filter(({ name }) => name.value !== '__typename');
  return own.length > 0 ? own : [...fields.values()];
}
