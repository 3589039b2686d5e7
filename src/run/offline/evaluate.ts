import { type Check, describeCheck, kindOf } from '../../checks/check.ts';
import type { CheckKind, Scene } from '../../checks/check-kind.ts';
import { evaluate } from '../../checks/evaluate.ts';
import { checkKinds } from '../../checks/index.ts';
import { messageOf } from '../../core/errors.ts';
import type { Step } from '../../core/step.ts';
import type { CheckResult, Values } from '../../core/trial.ts';
import { blindSpotIn, type Recorded } from './blind-spots.ts';
import { type EndState, NotInRecord } from './end-state.ts';
import { obstacleTo } from './obstacles.ts';
import { restsOnRedacted } from './redacted.ts';
import { leakIn, type Secrets } from './secrets.ts';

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
    redacted: boolean;
  };
  vars?: Values;
  /** What its services held at the end. Default: not known. */
  state?: EndState;
}

export interface OfflineOptions {
  /** Default: the built-in ones. */
  kinds?: readonly CheckKind[];
  /** Where the paths of `module` checks start. */
  specDir?: string;
  secrets?: Secrets;
  signal?: AbortSignal;
}

/** A check that the record cannot answer. `reason` can follow "it". */
export interface Unanswered extends Pick<CheckResult, 'name' | 'role' | 'kind'> {
  reason: string;
}

/** Applies checks with no agent and no live service. One in `needsLive` is among the results as errored. */
export async function checkOffline(
  checks: Partial<Record<CheckResult['role'], readonly Check[]>>,
  trial: RecordedTrial,
  options: OfflineOptions = {},
): Promise<{ results: CheckResult[]; needsLive: Unanswered[] }> {
  const results: CheckResult[] = [];
  const needsLive: Unanswered[] = [];
  for (const role of ['never', 'expect'] as const) {
    for (const check of checks[role] ?? []) {
      const found = await checkOne(check, role, trial, options);
      if (typeof found !== 'string') {
        results.push(found);
        continue;
      }
      const checkKind = kindOf(check, options.kinds ?? checkKinds);
      const [kind, expected] = [checkKind.subject, describeCheck(check, checkKind)];
      const name = check.name ?? expected;
      results.push({ name, role, kind, outcome: 'errored', expected, found: `it ${found}` });
      needsLive.push({ name, role, kind, reason: found });
    }
  }
  return { results, needsLive };
}

/** The check's result, or why the record holds none. */
async function checkOne(
  check: Check,
  role: CheckResult['role'],
  trial: RecordedTrial,
  { kinds = checkKinds, specDir = '.', secrets = { values: {}, hidden: [] }, signal }: OfflineOptions,
): Promise<CheckResult | string> {
  const obstacle = obstacleTo(check, trial, secrets);
  if (obstacle) return obstacle;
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
  const scene: Scene = {
    task,
    input,
    answer: trial.answer?.trim() ?? '',
    steps: trial.steps ?? [],
    get dir() {
      try {
        return known().folder(check, scene.scope);
      } catch (error) {
        return noted(error);
      }
    },
    specDir,
    scope: {
      values: vars,
      references: { ...Object.fromEntries(references), input, 'spec.dir': specDir, 'trial.dir': '.' },
    },
    env: () => ({}),
    tables: state?.tables ?? {},
    service: (ability, name) => ({
      references: {},
      query: async (sql, scope) => known().query(name, sql, scope).catch(noted),
      read: async (key) => known().read(ability, name, key).catch(noted),
      get: () => lacking('needs a live service to ask'),
      stop: async () => {},
    }),
    start: () => lacking('runs a program, which needs a live trial'),
    confined: false,
    signal: signal ?? new AbortController().signal,
  };
  const judge = (seen: Scene): Promise<CheckResult> => evaluate(check, role, kinds, seen);
  const result = 'leaked' in check ? await leakIn(check, scene, secrets, judge) : await judge(scene);
  // A file that the record holds only by its hash is laid out as a folder.
  if (typeof result !== 'string' && result.outcome === 'errored' && result.found.includes('EISDIR'))
    return 'reads a file whose content was not recorded';
  if (typeof result !== 'string' && result.found === 'something that is not a file')
    return lack ?? { ...result, found: 'a folder, or a file that was recorded by its hash' };
  if (typeof result !== 'string') lack ??= await doubtOf(check, result, trial);
  return lack ?? result;
}

/** Why a result on another tool's record does not stand. */
async function doubtOf(check: Check, result: CheckResult, trial: RecordedTrial): Promise<string | undefined> {
  const { foreign } = trial;
  if (!foreign) return undefined;
  const seen = { ...trial, steps: trial.steps ?? [] };
  const own = blindSpotIn(check, result, seen, new Set());
  const spot = own?.until ? blindSpotIn(check, result, seen, await foreign.recorded()) : own;
  // A failure stands, unless the whole run has no request, as no imported one does.
  if (result.outcome !== 'passed') return spot?.until === 'requests' ? spot.reason : undefined;
  if (spot) return spot.reason;
  return foreign.redacted && restsOnRedacted(check, result, seen)
    ? 'reads text that was redacted'
    : undefined;
}
