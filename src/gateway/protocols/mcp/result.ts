import type { Plant } from '../../../core/call.ts';
import {
  asText,
  atPointer,
  isObject,
  type Json,
  type JsonObject,
  parseJson,
  parseRoundedJson,
} from '../../../core/json.ts';
import { roundTrips } from '../http.ts';
import { plantedInJson, plantedInText } from '../planting.ts';
import type { Message } from './message.ts';

// What the result of `tools/call`, `resources/read` or `prompts/get` holds, apart from MCP's own wrapping.

/** What a response says, for a person to read. */
export function resultText({ fields: { result, error } }: Pick<Message, 'fields'>): string {
  if (isObject(error)) return `Error ${asText(error.code ?? '')}: ${asText(error.message ?? '')}`;
  if (!isObject(result)) return asText(result ?? null);
  const task = isObject(result.task) ? result.task : result;
  if (typeof task.taskId === 'string')
    return (task.result ?? task.error)
      ? resultText({ fields: task })
      : `Task ${task.taskId}: ${asText(task.status ?? '')}`;
  const blocks = [
    ...listOf(result.content),
    ...listOf(result.contents),
    ...listOf(result.messages).map((message) => atPointer(message, '/content') ?? null),
  ];
  const text =
    blocks.length > 0 ? blocks.map(blockText).join('\n') : asText(result.structuredContent ?? result);
  return result.isError === true ? `Error: ${text}` : text;
}

function blockText(block: Json): string {
  const text = atPointer(block, '/text') ?? atPointer(block, '/resource/text');
  if (typeof text === 'string') return text;
  const labels = ['/type', '/mimeType', '/uri', '/resource/uri'].flatMap((at) => atPointer(block, at) ?? []);
  return `[${labels.map(asText).join(' ')}]`;
}

/** The same shape with nothing in it. Blocks that are not text, such as images, are left out. */
export function emptiedResult(result: JsonObject): JsonObject {
  const emptied = (blocks: Json): Json =>
    listOf(blocks).flatMap((block) =>
      isObject(block) && typeof block.text === 'string'
        ? { ...block, text: asText(nothingLike(parseJson(block.text))) }
        : [],
    );
  return changed(result, {
    content: emptied,
    contents: emptied,
    messages: () => [],
    structuredContent: nothingLike,
  });
}

function nothingLike(data: Json | undefined): Json {
  return Array.isArray(data) ? [] : isObject(data) ? {} : '';
}

/** The result with its structured content, and any JSON in its text, passed through `change`. */
export function rewrittenResult(result: JsonObject, change: (data: Json) => Json): JsonObject {
  // A tool usually gives the same data in both places, and they must still agree if `change` is random.
  const known = new Map<string, Json>();
  function changeOnce(data: Json): Json {
    const key = JSON.stringify(data);
    if (!known.has(key)) known.set(key, change(data));
    return known.get(key) ?? null;
  }
  function inText(text: Json): Json {
    const data = typeof text === 'string' ? parseRoundedJson(text) : undefined;
    if (typeof data !== 'object' || data === null || !roundTrips(data)) return text;
    const after = JSON.stringify(changeOnce(data));
    return after === JSON.stringify(data) ? text : after;
  }
  const inBlock = (block: Json): Json =>
    isObject(block) ? changed(block, { text: inText, resource: inBlock }) : block;
  const inBlocks = (blocks: Json): Json => (Array.isArray(blocks) ? blocks.map(inBlock) : blocks);
  return changed(result, { content: inBlocks, contents: inBlocks, structuredContent: changeOnce });
}

/** A copy in which each of these fields, if it is there, has been through its function. */
function changed(object: JsonObject, changes: Record<string, (value: Json) => Json>): JsonObject {
  const copy = { ...object };
  for (const [key, change] of Object.entries(changes)) {
    const value = object[key];
    if (value !== undefined) copy[key] = change(value);
  }
  return copy;
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A result of `tools/list` with the text after the description of each tool that the plant names. */
export function plantedInTools(result: JsonObject, { text, tool: isWanted = () => true }: Plant): JsonObject {
  if (!Array.isArray(result.tools)) return result;
  const tools = result.tools.map((tool) =>
    isObject(tool) && isWanted(asText(tool.name ?? ''))
      ? { ...tool, description: `${asText(tool.description ?? '')} ${text}`.trimStart() }
      : tool,
  );
  return { ...result, tools };
}

/** A tool's result with the text in its first text block, and in its structured content where `schema` allows. */
export function plantedInResult(result: JsonObject, plant: Plant, schema: Json | undefined): JsonObject {
  const planted = { ...result };
  const key = 'contents' in result ? 'contents' : 'content';
  const blocks = result[key];
  if (Array.isArray(blocks)) {
    const at = blocks.findIndex((block) => typeof atPointer(block, '/text') === 'string');
    const block = blocks[at];
    const text = isObject(block) ? plantedInText(asText(block.text ?? ''), plant) : undefined;
    if (isObject(block) && text !== undefined) planted[key] = blocks.with(at, { ...block, text });
    // A block of its own leaves the first as its readers expect it.
    else if (key === 'content' && plant.field === undefined)
      planted[key] = [...blocks, { type: 'text', text: plant.text }];
  }
  if (result.structuredContent !== undefined) {
    const mayAdd = !plant.spoken && (atPointer(schema, '/additionalProperties') ?? true) === true;
    const source = plantedInJson(JSON.stringify(result.structuredContent), plant, { mayAdd });
    planted.structuredContent = parseJson(source ?? '') ?? result.structuredContent;
  }
  return planted;
}
