// A study is a generator: it yields what it needs done, and receives the results. So it can be tested without hosts,
// and resumed by replaying what was kept. `conduct` is the only thing that answers it.
import type { Acceptance } from '../../src-shared/model/acceptance/record.ts';
import type { Direction, FabricCheck } from '../../src-shared/model/fabric/check.ts';
import type { FabricChoice } from '../../src-shared/model/hosts/inventory.ts';
import type { CounterReading, PortHealth } from '../../src-shared/model/probes/counters.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { RecordKind } from '../../src-shared/model/records.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import type { LoadSearch } from '../../src-shared/model/search.ts';
import type { SizeSweep } from '../../src-shared/model/sizes.ts';
import type { Target } from '../../src-shared/model/target.ts';
import type { Verdict } from '../../src-shared/model/verdict.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import type { FollowerSpec } from '../hosts/launcher.ts';
import type { LeaderOptions } from '../leader/by-hand.ts';
import type { ProbeControl } from '../leader/probes/probe-hub.ts';
import type { RunEnding, RunEvent } from '../leader/run-events.ts';
import type { RecordedRun, RecordingRequest, RunContext } from '../results/record/recorded-run.ts';
import type { RecordOf } from '../results/store/open-record.ts';
import type { Machine } from '../session/machines.ts';
import type { Measured } from '../session/measured.ts';
import type { Measurement, SessionNeeds, Survey } from '../session/session.ts';

/** Followers that someone else starts, for a leader that listens. */
export interface ByHand {
  listen: LeaderOptions;
}

export interface SessionRequest extends SessionNeeds {
  place: Target | ByHand;
  /** A folder in which answers are kept as they come, and from which they are replayed. */
  answersIn?: string;
  /** Gets what the agents say while no run is being kept. */
  onEvent?: (event: RunEvent) => void;
}

/** Each thing that can be asked: what is given, and what comes back. */
export interface Asks {
  session: [{ request: SessionRequest; study: Study<unknown> }, unknown];
  run: [
    { request: Omit<RecordingRequest, 'onOpened' | 'onEvent'>; study: (run: RunContext) => Study<RunEnding> },
    RecordedRun,
  ];
  hold: [null, void];
  connect: [null, { members: FollowerSpec[]; machines: Machine[] }];
  /** By their aliases, followers that were lost. Those that are back. */
  restart: [readonly string[], string[]];
  machines: [null, Machine[]];
  survey: [null, Survey];
  /** A baseline is replayed, so that a resumed study counts from its first start. */
  counters: [
    { ports: readonly { alias: string; choice: FabricChoice }[]; isBaseline: boolean },
    (CounterReading | null)[],
  ];
  health: [{ alias: string; choice: FabricChoice }, PortHealth];
  /** Begins another study in the same session, which must have ended before that does. */
  meanwhile: [Study<void>, { ended: Promise<void> }];
  measure: [Measurement, Measured];
  asOneAnswer: [{ question: unknown; study: Study<unknown>; isFinal: () => boolean }, unknown];
  wait: [{ ms: number }, void];
}

export type Ask = { [Name in keyof Asks]: { ask: Name; given: Asks[Name][0] } }[keyof Asks];

export type Study<Result> = AsyncGenerator<Ask, Result, unknown>;

export interface StudyStep {
  activity: string;
  /** Of the points or rounds. Both are 0 while that is not known. */
  done: number;
  total: number;
}

export interface RecordPlace {
  kind: RecordKind;
  id: string;
  folder: string;
}

export type StudyEvent =
  /** The study's own record is in the history. */
  | { type: 'opened'; record: RecordPlace }
  /** A campaign names its point. A fabric check shows what it has so far, and what it is measuring. So does a size sweep. */
  | {
      type: 'step';
      step: StudyStep;
      pointNumber?: number;
      check?: { record: FabricCheck; measuring: Direction[] };
      sweep?: SizeSweep;
      search?: LoadSearch;
      /** The same object each time, which changes as the study goes on. */
      acceptance?: Acceptance;
    }
  | { type: 'run-started'; run: { id: string; name: string; target: string }; experiment: Experiment }
  /** Of the run that has started. Outside one, the start of the agents, and warnings. */
  | { type: 'run'; event: RunEvent }
  | { type: 'probes-open'; control: ProbeControl }
  | { type: 'run-ended'; run: RunRecord };

export interface StudyContext {
  /** Stops the study, which keeps what it has measured. */
  signal: AbortSignal;
  tell: (event: StudyEvent) => void;
}

/** What a study that keeps a record ends with. */
export interface Conclusion<Kind extends RecordKind = RecordKind> {
  record: RecordOf<Kind>;
  /** Null if it has no thresholds. */
  verdict: Verdict | null;
  /** What went wrong in it. Of a campaign, only what did so outside any point. */
  problems: readonly Problem[];
}

/** A study that is ready to begin. */
export type Planned<Result> = (context: StudyContext) => Study<Result>;

export async function* ask<Name extends keyof Asks>(name: Name, given: Asks[Name][0]): Study<Asks[Name][1]> {
  return (yield { ask: name, given } as Ask) as Asks[Name][1];
}

/** Gives `study` hosts and agents, and takes them away when it ends. */
export function inSession<Result>(request: SessionRequest, study: Study<Result>): Study<Result> {
  return ask('session', { request, study }) as Study<Result>;
}

/** Keeps and replays only what `study` returns, in place of its measurements, which can be far larger. */
export function asOneAnswer<Result>(question: unknown, study: Study<Result>, isFinal: () => boolean): Study<Result> {
  return ask('asOneAnswer', { question, study, isFinal }) as Study<Result>;
}
