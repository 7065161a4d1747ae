import { z } from 'zod';
import type { Problem } from '../model/problem.ts';
import type { Standing } from '../model/records.ts';
import { csvTables } from '../model/records.ts';
import type { History, PruneReport, QueuePairRow } from '../model/runs/history.ts';
import type { SeriesPoint } from '../model/runs/live-series.ts';
import type { PatternRecord, RunOutcome, RunRecord } from '../model/runs/record.ts';
import type { HostProgress, Phase, PhaseState } from '../model/runs/state.ts';
import type { ThinSeries } from '../model/runs/thin-series.ts';
import { type Criteria, criteriaSchema } from '../model/verdict.ts';
import { call, download, event, noArgs, pickedFile } from './define.ts';
import { studyTarget } from './hosts.ts';
import { MAX_COMPARED_RUNS } from './limits.ts';

export interface LiveFollower {
  id: number;
  alias: string;
  host: string;
  device: string | null;
  state: 'joined' | 'inspected' | 'ready' | 'reported';
}

/** The run that this app started last, while it goes on and after. */
export interface LiveRun {
  id: string;
  name: string;
  /** `local`, or the host list's name. */
  target: string;
  outcome: RunOutcome;

  stopping: boolean;
  /** Those that have begun. */
  phases: Partial<Record<Phase, { state: PhaseState; tookMs: number | null }>>;
  hosts: HostProgress[];
  followers: LiveFollower[];
  patterns: Pick<PatternRecord, 'id' | 'traffic' | 'measure'>[];
  plannedNs: number;
  /** As this was sent, since a browser's clock is not the leader's. Null outside the traffic, negative just before. */
  trafficElapsedMs: number | null;
  /** The first few. The run's record has them all. */
  warnings: Problem[];
  problems: Problem[];
}

/** `sequence` goes up by one with each update, so a page can tell when it has missed one. */
export interface LiveUpdate {
  sequence: number;
  run: LiveRun;
  /** Only the new ones. */
  points: SeriesPoint[];
}

export interface LiveSnapshot {
  sequence: number;
  run: LiveRun | null;
  series: ThinSeries;
}

export interface OpenedRun {
  /** What to ask for it by. For a report's file, this is not the record's id. */
  id: string;
  path: string;
  record: RunRecord;
  standing: Standing;
}

/** One pattern's payload between followers. */
export type FlowCell = [senderId: number, receiverId: number, gbps: number];

/** A field that is not the same in all of some configs. */
export interface ConfigDifference {
  path: string;
  /** One for each config, and null where it is not set. */
  values: (string | null)[];
  /** The same, in words and units. */
  label: string;
  texts: string[];
}

export interface LogTail {
  name: string;
  text: string;
  /** Its start is left out. */
  isCut: boolean;
}

const id = z.string().min(1);
const run = z.object({ id });

export const runRequest = z.object({
  name: z.string(),
  text: z.string(),
  target: studyTarget,
  /** Replaces each pattern's experiment_time. */
  timeNs: z.int().positive().optional(),
  tags: z.array(z.string().trim().min(1)),
  /** As `runs.criteria` gives them. */
  criteria: criteriaSchema.nullish(),
});
export type StartRequest = z.infer<typeof runRequest>;

export const runsApi = {
  /** Answers with the run's id as soon as it has a folder. */
  start: call(runRequest).returns<string>(),
  stop: call(run).returns(),
  live: call(noArgs).returns<LiveSnapshot>(),
  progress: event<LiveUpdate>(),

  /** Reports that were opened from files come first. */
  history: call(noArgs).returns<History>(),
  prune: call(
    z.object({ untilMs: z.number(), campaigns: z.boolean(), checks: z.boolean().optional(), dryRun: z.boolean() }),
  ).returns<PruneReport>(),
  /** Answers with an id, which holds until the app quits or several more are opened. */
  openReport: call(pickedFile).returns<string>(),
  open: call(run).returns<OpenedRun>(),
  /** With `commented`, in the layout and with the comments of the text that it came from, if the run kept that. */
  config: call(run.extend({ commented: z.boolean().optional() })).returns<string>(),
  /** The thresholds of its latest verdict, for making it again. */
  criteria: call(run).returns<Criteria | null>(),
  series: call(run).returns<ThinSeries>(),
  flows: call(z.object({ id, patternId: z.int() })).returns<FlowCell[]>(),
  /** Where `total` is more than a page can take, `rows` has the slowest. */
  queuePairs: call(z.object({ id, followerId: z.int().optional(), patternId: z.int().optional() })).returns<{
    rows: QueuePairRow[];
    total: number;
  }>(),
  logNames: call(run).returns<string[]>(),
  log: call(z.object({ id, name: z.string() })).returns<LogTail>(),
  /** The log of the follower or host that one of the record's problems names. */
  problemLog: call(z.object({ id, index: z.int() })).returns<LogTail | null>(),
  compare: call(z.object({ ids: z.array(id).min(2).max(MAX_COMPARED_RUNS) })).returns<{
    /** Their series have only the cluster's figures. */
    runs: (OpenedRun & { series: ThinSeries })[];
    differences: ConfigDifference[];
  }>(),
  export: download(
    z.object({
      id,
      format: z.enum(['json', 'csv', 'textpb', 'html']),
      table: z.enum(csvTables).optional(),
    }),
  ),
};
