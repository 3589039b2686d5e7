// Writes the manual's generated pages, from the spec's schema and the command line's own help.
// Usage: npm run docs, or after a build: node scripts/docs.mjs [FOLDER]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { seatrialCommand } from '../build/cli/commands.js';
import { specJsonSchema } from '../build/index.js';

/** The parts of a spec that have a section. The first of a part's `keys` is read, and each of them links to it. */
const sections = [
  { title: 'Agent', keys: ['agent', 'agents'], guide: 'agents' },
  { title: 'Service', keys: ['services'], guide: 'services' },
  { title: 'Workspace', keys: ['workspace'], guide: 'services' },
  { title: 'Task', keys: ['tasks'], guide: 'tasks' },
  { title: 'Check', keys: ['never', 'expect', 'gaveUp', 'leftovers', 'succeeded'], guide: 'tasks' },
  { title: 'Fault', keys: ['faults.use'], guide: 'stress' },
  { title: 'Pin', keys: ['tasks.pin'], guide: 'diagnosis', optionsOf: 'Fault' },
  { title: 'Condition', keys: ['conditions'], guide: 'stress' },
  { title: 'Rule', keys: ['gate'], guide: 'ci' },
  { title: 'Own model', keys: ['models.judge', 'models.user', 'models.paraphrase'], guide: 'services' },
];

/** A longer list of allowed values would make its table too wide. */
const mostChoices = 6;
const typeNames = { string: 'text', integer: 'number', array: 'list', object: 'map' };

const code = (text) => `\`${text}\``;
const link = (title) => `[${title}](#${title.toLowerCase().replaceAll("'", '').replaceAll(' ', '-')})`;
const unique = (values) => [...new Set(values)];

/** A description as Markdown. What it quotes becomes code, and so do placeholders and flags. */
function markdown(text) {
  return text
    .split(/("[^"]+"|\$\{[^}]*\}|\{\{\w+\}\}|--[a-z][\w-]*)/)
    .map((piece, at) => (at % 2 ? code(piece.replace(/^"|"$/g, '')) : piece.replace(/[*<$[]/g, '\\$&')))
    .join('');
}

function table(header, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}

function page(title, source, parts) {
  const note = `<!-- Written by "npm run docs". To change it, edit the descriptions in ${source}. -->`;
  return `${[`# ${title}`, note, ...parts].join('\n\n')}\n`;
}

const schema = specJsonSchema();

/** A schema with its references followed. Its own description wins over theirs. */
function resolved({ $ref, allOf = [], ...own }) {
  const target = $ref ? [schema.definitions[$ref.split('/').at(-1)]] : [];
  return Object.assign({}, ...[...allOf, ...target].map(resolved), own);
}

/** The forms that a value may take. */
function formsOf(node) {
  const own = resolved(node);
  return (own.anyOf ?? own.oneOf)?.flatMap(formsOf) ?? [own];
}

/** The maps with named keys that a value may be or hold. Free-form JSON holds itself, which `seen` stops. */
function objectsOf(node, seen = []) {
  const id = JSON.stringify(node);
  if (seen.includes(id)) return [];
  return formsOf(node).flatMap((form) => {
    const inner = form.items ?? form.additionalProperties;
    if (form.properties) return [form.properties];
    return typeof inner === 'object' ? objectsOf(inner, [...seen, id]) : [];
  });
}

const keysOf = (node) => Object.assign({}, ...objectsOf(node));

function valuesOf(node) {
  const values = formsOf(node).flatMap((form) => {
    const choices = 'const' in form ? [form.const] : form.enum;
    if (choices?.length <= mostChoices) return choices.map(code);
    return [form.type ?? 'any'].flat().map((type) => typeNames[type] ?? type);
  });
  return values.includes('null') ? 'any' : unique(values).join(', ');
}

/** A row for each key, followed by those of the keys inside it, unless they have a section. */
function rowsOf(properties, place, prefix = '') {
  return Object.entries(properties).flatMap(([key, node]) => {
    const path = `${place}.${key}`;
    const { description, default: usual } = resolved(node);
    if (!description) throw new Error(`The spec's key ${path.slice(1)} needs a .describe() in its schema.`);
    const inner = keysOf(node);
    const section =
      Object.keys(inner).length > 0 &&
      sections.find(({ keys }) => keys.some((one) => path.endsWith(`.${one}`)));
    const meaning = [
      markdown(description),
      usual !== undefined && typeof usual !== 'object' && `Default: ${code(usual)}.`,
      section && `See ${link(section.title)}.`,
    ];
    const byName = formsOf(node).some((form) => typeof form.additionalProperties === 'object');
    return [
      [code(prefix + key), valuesOf(node), meaning.filter(Boolean).join(' ')],
      ...(section ? [] : rowsOf(inner, path, `${prefix}${key}.${byName ? 'NAME.' : ''}`)),
    ];
  });
}

const keyTable = (properties, place) => table(['Key', 'Value', 'Meaning'], rowsOf(properties, place));
const only = (properties, keep) =>
  Object.fromEntries(Object.entries(properties).filter(([key]) => keep(key)));

/** Where a `type` or `kind` tells several forms apart, the keys that all share come first, and then each one's own. */
function sectionOf({ title, keys: [path], guide, optionsOf }) {
  const node = path.split('.').reduce((parent, key) => keysOf(parent)[key], schema);
  const place = `.${path}`;
  const forms = objectsOf(node);
  const head = [`## ${title}`, `Guide: [${guide}.md](../${guide}.md).`];
  const tag = ['type', 'kind'].find((key) => forms.every((form) => key in form));
  if (!tag) return [...head, keyTable(keysOf(node), place)];

  const shared = (key) => forms.every((form) => key in form);
  const common = only(forms[0], (key) => shared(key) && key !== tag);
  head.push(`${code(tag)} is one of ${forms.map((form) => code(resolved(form[tag]).const)).join(', ')}.`);
  if (Object.keys(common).length > 0) head.push(keyTable(common, place));
  if (optionsOf) return [...head, `Each ${tag} also takes its own options, as under ${link(optionsOf)}.`];
  return head.concat(
    forms.flatMap((form) => {
      const { const: name, description } = resolved(form[tag]);
      const own = only(form, (key) => !shared(key));
      const body = [
        description && markdown(description),
        Object.keys(own).length > 0 && keyTable(own, place),
      ];
      return body.some(Boolean) ? [`### ${code(`${tag}: ${name}`)}`, ...body.filter(Boolean)] : [];
    }),
  );
}

function specPage() {
  return page('Spec keys', 'the schemas under src/', [
    'Every key of `seatrial.yaml`. [Tasks and checks](../tasks.md) explains how to write a spec.',
    "Paths start from the spec's folder. A time needs its unit, as in `500ms`, `30s`, `15m` or `2h`.",
    '## Top level',
    keyTable(schema.properties, ''),
    ...sections.flatMap(sectionOf),
  ]);
}

function sentence(text) {
  return `${markdown(text[0].toUpperCase() + text.slice(1))}.`;
}

function inputRow(command, input) {
  const name = input.flags ?? input.name().toUpperCase();
  if (!input.description) throw new Error(`${name} of "${command.name()}" needs a description.`);
  const notes = [
    input.argChoices && `One of ${input.argChoices.map(code).join(', ')}.`,
    typeof input.defaultValue === 'string' && `Default: ${code(input.defaultValue)}.`,
    input.presetArg && `Without a value: ${code(input.presetArg)}.`,
  ];
  return [code(name), [sentence(input.description), ...notes.filter(Boolean)].join(' ')];
}

function commandsPage() {
  const program = seatrialCommand();
  const help = program.createHelp();
  // The flags of a named group are the same wherever they appear, so they are listed once.
  const groups = new Map();
  const commands = program.commands.flatMap((command) => {
    const byGroup = new Map();
    for (const option of command.options.filter(({ hidden }) => !hidden)) {
      const group = option.helpGroupHeading?.replace(/:$/, '') ?? 'Options';
      byGroup.set(group, [...(byGroup.get(group) ?? []), inputRow(command, option)]);
    }
    const inputs = command.registeredArguments.map((argument) => inputRow(command, argument));
    const rows = [...inputs, ...(byGroup.get('Options') ?? [])];
    byGroup.delete('Options');
    for (const [group, flags] of byGroup) groups.set(group, flags);
    return [
      `## ${command.name()}`,
      code(help.commandUsage(command)),
      sentence(command.description()),
      table(['Argument or flag', 'Meaning'], rows),
      ...[...byGroup.keys()].map((group) => `It also takes: ${link(group)}.`),
    ];
  });
  const index = program.commands.map((command) => [
    `[${code(command.name())}](#${command.name()})`,
    sentence(command.description()),
  ]);
  return page('Commands', 'src/cli/', [
    'Every command and flag. `--help` after a command prints its part, and `--version` prints the version. The CI guide lists the [exit codes](../ci.md#exit-codes).',
    'Results go to standard output. Progress and warnings go to standard error. `NO_COLOR` and `FORCE_COLOR` are honoured.',
    table(['Command', 'What it does'], index),
    ...commands,
    ...[...groups].flatMap(([group, rows]) => [`## ${group}`, table(['Flag', 'Meaning'], rows)]),
  ]);
}

const folder = process.argv[2] ?? fileURLToPath(new URL('../docs/reference', import.meta.url));
writeFileSync(join(folder, 'spec.md'), specPage());
writeFileSync(join(folder, 'commands.md'), commandsPage());
