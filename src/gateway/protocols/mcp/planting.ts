import type { Plant } from '../../../core/call.ts';
import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import { plantedInJson, plantedInText } from '../../../core/planting.ts';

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
