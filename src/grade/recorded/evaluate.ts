import { codeOf, messageOf } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';
import { type Placeholder, placeholdersIn } from '../../core/template.ts';
import type { CheckResult, Values } from '../../core/trial.ts';
import { hostFiles } from '../../env/sandbox/host-files.ts';
import {
  type Check,
  type CheckKind,
  describeCheck,
  type Evidence,
  type Gap,
  kindOf,
  unknownFor,
} from '../checks/check.ts';
import { evaluate } from '../checks/evaluate.ts';
import { checkKinds } from '../checks/index.ts';
import { type EndState, NotInRecord } from './end-state.ts';
import { foreignGaps, hiddenSecretGaps, type Recorded, recordGaps, redactionGaps } from './gaps.ts';
import { leakEvidence, type Secrets } from './secrets.ts';

/** A finished trial, or a trace, as far as its record goes. */
export interface RecordedTrial {
  task: string;
  input: string;
  answer: string | null;
  /** Null if its source kept none. */
  steps: readonly Step[] | null;
  /** Set where another tool made the record, which may then leave out what the agent did. */
  foreign?: {
    /** What any record of its run has. */
    recorded(): Promise<ReadonlySet<Recorded>>;
  };
  /** True for a stored trial of ours. */
  hidesSecrets?: boolean;
  vars?: Values;
  /** What its services held at the end. Default: not known. */
  state?: EndState;
  /** What else its record is known to lack. */
  gaps?: readonly Gap[];
  unwatchedWrites?: Evidence['unwatchedWrites'];
}

interface OfflineOptions {
  /** Default: the built-in ones. */
  kinds?: readonly CheckKind[];
  /** Where the paths of `module` checks start. */
  specDir?: string;
  secrets?: Secrets;
  signal?: AbortSignal;
}

/** Applies checks with no agent and no live service. One that the record cannot answer gives `unknown`. */
export async function checkOffline(
  checks: Partial<Record<CheckResult['role'], readonly Check[]>>,
  trial: RecordedTrial,
  options: OfflineOptions = {},
): Promise<CheckResult[]> {
  const gaps = await gapsIn(trial);
  const results: CheckResult[] = [];
  for (const role of ['never', 'expect'] as const)
    for (const check of checks[role] ?? []) results.push(await checkOne(check, role, trial, gaps, options));
  return results;
}

async function gapsIn({ foreign, steps, state, gaps = [], ...trial }: RecordedTrial): Promise<Gap[]> {
  const seen = { ...trial, steps: steps ?? [] };
  const own = [...recordGaps(steps, state !== undefined), ...gaps];
  if (!foreign) return trial.hidesSecrets ? [...own, ...hiddenSecretGaps(seen)] : own;
  // Finding out what the whole run records reads all of it, so that waits until a gap could be closed.
  const closable = foreignGaps(seen, new Set()).some(({ until }) => until);
  const recorded = closable ? await foreign.recorded() : new Set<Recorded>();
  return [...own, ...foreignGaps(seen, recorded), ...redactionGaps(seen)];
}

async function checkOne(
  check: Check,
  role: CheckResult['role'],
  trial: RecordedTrial,
  gaps: readonly Gap[],
  { kinds = checkKinds, specDir = '.', secrets = { values: {}, hidden: [] }, signal }: OfflineOptions,
): Promise<CheckResult> {
  const kind = kindOf(check, kinds);
  const expected = describeCheck(check, kind);
  const untried = { name: check.name ?? expected, role, kind: kind.subject, expected };
  const isLive = gaps.some(({ of, total }) => total && kind.reads?.(check, role).includes(of));
  const unfilled = unfilledIn(check, trial.vars ?? {}, secrets);
  if (unfilled && !isLive) return unknownFor(untried, unfilled);

  const { task, input, vars = {}, state } = trial;
  // Users' code may catch what is thrown at it, so the lack is noted apart.
  let lack: string | undefined;
  const lacking = (reason: string): never => {
    lack ??= reason;
    throw new NotInRecord(reason);
  };
  const noted = (error: unknown): never => {
    if (error instanceof NotInRecord) lack ??= messageOf(error);
    throw error;
  };
  const known = (): EndState => state ?? lacking('needs the state of a service, which was not recorded');
  const references = Object.entries(secrets.values).map(([name, value]) => [`secrets.${name}`, value]);
  const evidence: Evidence = {
    task,
    input,
    answer: trial.answer?.trim() ?? '',
    steps: trial.steps ?? [],
    get dir() {
      try {
        return known().folder(check, evidence.scope);
      } catch (error) {
        return noted(error);
      }
    },
    specDir,
    unwatchedWrites: trial.unwatchedWrites,
    scope: {
      values: vars,
      references: { ...Object.fromEntries(references), input, 'spec.dir': specDir, 'trial.dir': '.' },
    },
    env: () => ({}),
    tables: state?.tables ?? {},
    service: (ability, name) => ({
      references: {},
      query: async (sql, scope) => known().query(name, sql, scope).catch(noted),
      columns: async (sql, scope) => known().columns(name, sql, scope).catch(noted),
      read: async (key) => known().read(ability, name, key).catch(noted),
      get: () => lacking('needs a live service to ask'),
      stop: async () => {},
    }),
    start: () => lacking('runs a program, which needs a live trial'),
    get files() {
      return hostFiles(evidence.dir);
    },
    confined: false,
    gaps,
    signal: signal ?? new AbortController().signal,
  };
  const seen = 'leaked' in check && !isLive ? await leakEvidence(check, evidence, secrets) : evidence;
  if (typeof seen === 'string') return unknownFor(untried, seen);
  const result = await evaluate(check, role, [allowingForHashes(kind, lacking)], seen);
  return lack ? unknownFor(untried, lack) : result;
}

/** A file that the record holds only by its hash is laid out as a folder. */
function allowingForHashes(kind: CheckKind, lacking: (reason: string) => never): CheckKind {
  return {
    ...kind,
    async observe(...asked) {
      try {
        const observed = await kind.observe(...asked);
        const isFolder = kind.subject === 'file' && observed.holds && observed.value === undefined;
        return isFolder
          ? { ...observed, found: 'a folder, or a file that was recorded by its hash' }
          : observed;
      } catch (error) {
        if (codeOf(error) === 'EISDIR') lacking('reads a file whose content was not recorded');
        throw error;
      }
    },
  };
}

/** Why a record cannot fill in one of the check's placeholders, if so. The reason can follow "it". */
function unfilledIn(check: Check, vars: Values, secrets: Secrets): string | undefined {
  return placeholdersIn(check as Json)
    .map((placeholder) => gapFor(placeholder, check, vars, secrets))
    .find(Boolean);
}

function gapFor(
  { type, name }: Placeholder,
  check: Check,
  vars: Values,
  secrets: Secrets,
): string | undefined {
  if (type === 'variable')
    return Object.hasOwn(vars, name) ? undefined : `uses {{${name}}}, which the task does not have`;
  const [owner, key = ''] = name.split(/\.(.*)/s);
  if (owner === 'env')
    return process.env[key] === undefined ? `uses \${${name}}, which is not set` : undefined;
  if (owner === 'secrets') {
    if (secrets.hidden.includes(key)) return `uses \${${name}}, which the record hides`;
    return secrets.values[key] ? undefined : `uses \${${name}}, which has no value`;
  }
  const isPath = name === 'trial.dir' && String(check.file ?? check.wrote).startsWith('${trial.dir}/');
  return isPath || name === 'input' || name === 'spec.dir'
    ? undefined
    : `uses \${${name}}, which only a live trial has`;
}
