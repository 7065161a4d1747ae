// All that the fabric's questions need of real hosts. `Tester` does it with agents, and tests do it on a fluid model.
import type { CheckPath, Direction, Flow, Metric } from '../../../src-shared/model/fabric/check.ts';
import type { Study } from '../study.ts';

/** Flows that run at the same time. A port sends in at most one, and receives in at most one. */
export interface Round {
  activity: string;
  metric: Metric;
  flows: readonly Flow[];
  /** It is not among the rounds that were counted at the start. */
  isExtra?: boolean;
  perQueuePair?: boolean;
  /** Each WRITE is read back and compared. */
  validates?: boolean;
}

export interface Outcome {
  /** Gb/s, or the median of half a round trip in ns. Null if there is none. */
  figure: number | null;
  p99Ns?: number;
  queuePairGbps?: number[];
  /** Why its traffic failed twice, with no other traffic beside it. */
  error?: string;
  /** What a validated flow got wrong. Once is enough, so it is not tried again. */
  corruption?: string;
  /** One of its ends was out of reach. */
  isUntried?: true;
}

export interface Bench {
  /** In the order of the round's flows. */
  measure(round: Round): Study<Outcome[]>;
  /** Tests each pair both ways. Gives the paths that twice fail to carry a small or a full-size message. */
  reach(activity: string, pairs: readonly Direction[]): Study<CheckPath[]>;
  has(id: number): boolean;
  /** How many times this member has dropped out. */
  lossesOf(id: number): number;
  /** Tries to bring back the members that dropped out. */
  recall(): Study<void>;
}
