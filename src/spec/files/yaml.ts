import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { InputError, type SpecPath } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import type { Source } from './source.ts';
import { addEntry, type Located, locatedList, locatedMap, readNumeral, withinLimits } from './source.ts';
import { checkPlainScalar, keyWithoutValue, unquotedTemplate, unquotedValue } from './yaml-quoting.ts';
import { parseYaml } from './yaml-syntax.ts';

/** Numbers to YAML that are far more often codes: 007, +4915, 0x1F, 0o17, 12e3. */
const code = /^(-?0\d|\+|0[xo]|\d+[eE]\d+$)/;

export function readYaml(source: Source): Located {
  const anchors = new Map<string, Located>();

  function locate(node: ParsedNode | null, path: SpecPath, fallback: number): Located {
    if (!node) return { value: null, offset: fallback };
    const [offset] = node.range;
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) return { value: target.value, offset, children: target.children };
      const cause = `*${node.source} refers to an anchor, and no &${node.source} ends above it`;
      throw (
        unquotedValue(source, offset, cause) ??
        new InputError(`${cause}. Define it, or quote the text.`, source.placeAt(offset))
      );
    }
    const located = build(node, path, offset);
    if (node.anchor) anchors.set(node.anchor, located);
    return located;
  }

  function build(node: ParsedNode, path: SpecPath, offset: number): Located {
    if (isMap(node)) return locatedMap(entriesOf(node, path), offset);
    if (isScalar(node)) return { value: scalarValue(node, path, source), offset };
    const items = isSeq(node) ? node.items.map((item, at) => locate(item, [...path, at], offset)) : [];
    return locatedList(items, offset);
  }

  function entriesOf(map: YAMLMap.Parsed, path: SpecPath): Map<string, Located> {
    const entries = new Map<string, Located>();
    const merged: Located[] = [];
    for (const [index, { key, value }] of map.items.entries()) {
      const [keyOffset] = (key ?? map).range;
      if (!isScalar(key)) {
        const message = 'a key must be text, not a list, a map or an alias. Put it in quotes.';
        throw unquotedTemplate(source) ?? new InputError(message, source.placeAt(keyOffset));
      }
      if (map.flow && !value) throw keyWithoutValue(key, map.items[index - 1]?.value, source);
      if (key.type === 'PLAIN') checkPlainScalar(key, [], source);
      const entry = { ...locate(value, [...path, key.source], keyOffset), keyOffset };
      if (key.type !== 'PLAIN' || key.source !== '<<') addEntry(entries, key.source, entry, source);
      else merged.push(...(Array.isArray(entry.value) ? (entry.children?.values() ?? []) : [entry]));
    }
    // The map's own keys win, then those of the earlier merged maps (yaml.org/type/merge).
    for (const { value, children = [], offset } of merged) {
      if (!isObject(value)) {
        throw new InputError(
          '<< merges maps only. Give it a map, as in <<: *defaults.',
          source.placeAt(offset),
        );
      }
      for (const [key, entry] of children) if (!entries.has(key)) entries.set(key, entry);
    }
    return entries;
  }

  return withinLimits(source, 0, () => locate(parseYaml(source), [], 0));
}

function scalarValue(node: Scalar.Parsed, path: SpecPath, source: Source): Json {
  const { value } = node;
  if (node.type === 'PLAIN') checkPlainScalar(node, path, source);
  if (node.type === 'PLAIN' && node.source === '' && isSoughtValue(path)) {
    throw new InputError(
      'a value that a check looks for is left blank, which YAML reads as null. Fill it in, or write null if you mean that.',
      source.placeAt(node.range[0]),
    );
  }
  if (typeof value === 'number') {
    const isCode = !node.tag && code.test(node.source) && !/inf/i.test(node.source);
    return isCode ? node.source : readNumeral(node.source, path, source, node.range[0]);
  }
  return typeof value === 'string' || typeof value === 'boolean' ? value : null;
}

/** A check that looks for null by mistake finds nothing, and so may pass. A blank `contains` has an error of its own. */
function isSoughtValue(path: SpecPath): boolean {
  return /(^|\.)((never|expect|leftovers)\.\d+|succeeded|goal)\.((equals|with)(\.|$)|contains\.)/.test(
    path.join('.'),
  );
}
