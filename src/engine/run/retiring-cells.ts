import type { EarlierRun } from '../../analysis/gate/earlier-run.ts';
import { openCells } from '../../analysis/gate/evaluate.ts';
import { type RunHeader, type RunRecord, tasksIn } from '../../core/run.ts';
import { type CellKey, sameCell, type Trial, type TrialKey } from '../../core/trial.ts';

/** One agent's trials in one cell. */
interface Lane<Planned> {
  agent: string;
  key: CellKey;
  /** In whole rounds. */
  trials: Iterator<Planned>;
  upNext: Planned | undefined;
  /** The trials of one round, and how many of each round have ended. */
  size: number;
  ended: Map<number, number>;
  /** How badly it is doing, or null once it has retired. */
  shortfall: number | null;
}

/** Asking the gate takes time in step with the trials so far, so a large run waits until it has grown by this share. */
const growthBetweenLooks = 0.02;

/**
 * The order of an `--until-decided` run. A cell retires once the gate needs no more of it. A pass needs every cell and
 * a failure only one, so after the first round the cell that looks most like failing goes first. A cell's verdict rests
 * on its own rounds alone, so no order can change it.
 */
export class RetiringCells<Planned extends { key: TrialKey }> {
  readonly #lanes: Lane<Planned>[];
  readonly #header: RunHeader;
  readonly #baselineFor: (record: RunRecord) => EarlierRun | undefined;
  readonly #ended: Trial[] = [];
  /** How many trials had ended at the last look, and whether one since then may have settled something. */
  #looked = 0;
  #news: 'none' | 'round' | 'failure' = 'none';

  constructor(
    { header, trials }: RunRecord,
    baselineFor: (record: RunRecord) => EarlierRun | undefined,
    trialsOf: (agent: string, key: CellKey) => Iterator<Planned>,
  ) {
    const { design } = header;
    this.#header = header;
    this.#baselineFor = baselineFor;
    this.#lanes = design.cells.flatMap((key) =>
      design.agents.map((agent) => {
        const own = trialsOf(agent, key);
        const size = tasksIn(design, key).length;
        return { agent, key, trials: own, upNext: own.next().value, size, ended: new Map(), shortfall: 0 };
      }),
    );
    for (const trial of trials) this.learn(trial);
  }

  learn(trial: Trial): void {
    this.#ended.push(trial);
    const lane = this.#lanes.find(({ agent, key }) => agent === trial.agent && sameCell(key, trial));
    lane?.ended.set(trial.repeat, (lane.ended.get(trial.repeat) ?? 0) + 1);
    if (trial.violations.length > 0 || (!lane && trial.outcome === 'failed')) this.#news = 'failure';
    else if (this.#news === 'none' && lane?.ended.get(trial.repeat) === lane?.size) this.#news = 'round';
  }

  /** Undefined while no cell is open. A result that comes later may open one again. */
  next(): Planned | undefined {
    const hasGrown = this.#ended.length >= this.#looked * (1 + growthBetweenLooks);
    if (this.#news === 'failure' || (this.#news === 'round' && hasGrown)) this.#look();
    if (!this.#first() && this.#ended.length > this.#looked) this.#look();
    const lane = this.#first();
    const planned = lane?.upNext;
    if (lane) lane.upNext = lane.trials.next().value;
    return planned;
  }

  #first(): Lane<Planned> | undefined {
    let best: { lane: Lane<Planned>; urgency: number; repeat: number } | undefined;
    for (const lane of this.#lanes) {
      if (!lane.upNext || lane.shortfall === null) continue;
      const { repeat } = lane.upNext.key;
      const urgency = repeat === 1 ? Infinity : lane.shortfall;
      if (!best || urgency > best.urgency || (urgency === best.urgency && repeat < best.repeat))
        best = { lane, urgency, repeat };
    }
    return best?.lane;
  }

  #look(): void {
    const record = { header: this.#header, trials: this.#ended };
    const open = openCells(record, this.#baselineFor(record));
    for (const lane of this.#lanes)
      lane.shortfall =
        open.find(({ agent, key }) => agent === lane.agent && sameCell(key, lane.key))?.shortfall ?? null;
    this.#looked = this.#ended.length;
    this.#news = 'none';
  }
}
