// The results that plots, comparisons and thresholds call by name.
import { leastOf, sumOf } from '../../common/collections.ts';
import { formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../../common/units.ts';
import { measureLabels } from '../../presentation/run-labels.ts';
import { lostIn, mayLose } from './loss.ts';
import type { Distribution, LatencyMeasure, PatternRecord, RunRecord, Totals } from './record.ts';

export type Unit = 'Gb/s' | 'op/s' | 'ns' | 'count';

/** These names are stored and scripted against, so they are only ever added to. */
export const resultKinds = {
  throughput: { label: 'Throughput', unit: 'Gb/s' },
  ops: { label: 'Operations a second', unit: 'op/s' },
  'worst-second': { label: 'Worst second', unit: 'Gb/s' },
  'slowest-follower': { label: 'Slowest follower', unit: 'Gb/s' },
  min: { label: 'Least latency', unit: 'ns' },
  mean: { label: 'Mean latency', unit: 'ns' },
  p50: { label: 'p50 latency', unit: 'ns' },
  p99: { label: 'p99 latency', unit: 'ns' },
  'p99.9': { label: 'p99.9 latency', unit: 'ns' },
  'p99.99': { label: 'p99.99 latency', unit: 'ns' },
  max: { label: 'Greatest latency', unit: 'ns' },
  'burst-p50': { label: 'p50 burst time', unit: 'ns' },
  'burst-p99': { label: 'p99 burst time', unit: 'ns' },
  'bus-bandwidth': { label: 'Bus bandwidth', unit: 'Gb/s' },
  'algorithm-bandwidth': { label: 'Algorithm bandwidth', unit: 'Gb/s' },
  'collective-time': { label: 'Collective time', unit: 'ns' },
  'lost-datagrams': { label: 'Lost datagrams', unit: 'count' },
  'command-time': { label: 'Command time', unit: 'ns' },
} as const satisfies Record<string, { label: string; unit: Unit }>;

export type ResultName = keyof typeof resultKinds;
export const resultNames = Object.keys(resultKinds) as ResultName[];

export const latencyFields = {
  min: 'minNs',
  mean: 'meanNs',
  p50: 'p50Ns',
  p99: 'p99Ns',
  'p99.9': 'p999Ns',
  'p99.99': 'p9999Ns',
  max: 'maxNs',
} as const satisfies Partial<Record<ResultName, keyof Distribution>>;

const latencyNames = Object.keys(latencyFields) as (keyof typeof latencyFields)[];

/** A result of one pattern, or with null of the cluster. */
export interface ResultChoice {
  result: ResultName;
  patternId: number | null;
}

/** Figures may be averaged or compared only if all three fields agree. */
export interface FigureKind extends ResultChoice {
  /** Null unless it is a latency. */
  measure: LatencyMeasure | null;
}

export interface Figure extends FigureKind {
  /** In its result's unit. */
  value: number;
}

/** As a share of the value. A percentile is the middle of a histogram's bucket, so steady ones only seem exact. */
export function resolutionOf(result: ResultName): number {
  return /p\d/.test(result) ? 1 / 128 : 0;
}

/** As users write it: `p99`, or `pattern2.p99`. */
export function choiceName({ result, patternId }: ResultChoice): string {
  return patternId === null ? result : `pattern${patternId}.${result}`;
}

export function isChoice(kind: ResultChoice, { result, patternId }: ResultChoice): boolean {
  return kind.result === result && kind.patternId === patternId;
}

export function figureKey(kind: FigureKind): string {
  return `${choiceName(kind)}/${kind.measure}`;
}

export function figureLabel({ result, patternId, measure }: ResultChoice & Partial<FigureKind>): string {
  const timed = measure ? ` (${measureLabels[measure].short})` : '';
  return `${resultKinds[result].label}${timed}${patternId === null ? '' : `, pattern ${patternId}`}`;
}

const formats: Record<Unit, (value: number) => string> = {
  'Gb/s': formatGbps,
  'op/s': formatOpsPerSecond,
  ns: formatNs,
  count: (count) => formatCount(Number(count.toFixed(1))),
};

export function formatResult(result: ResultName, value: number): string {
  return formats[resultKinds[result].unit](value);
}

/** Whether it adds up the followers' figures, so that no one of them can be held to it. */
export function isSummed(result: ResultName): boolean {
  return result === 'throughput' || result === 'ops' || result === 'worst-second';
}

export function isBetterHigher(result: ResultName): boolean {
  return resultKinds[result].unit.endsWith('/s');
}

function scopeFigures(
  patternId: number | null,
  totals: Totals | null,
  members: readonly Totals[],
  patterns: readonly PatternRecord[],
): Figure[] {
  if (!totals || totals.partial || totals.operations === 0) return [];
  const memberRates = members.flatMap(({ gbps }) => gbps ?? []);
  const [bursts, ...moreBursts] = patterns.flatMap(({ burstTimes }) => burstTimes ?? []);
  const [first, ...moreCollectives] = patterns.flatMap(({ collective }) => collective ?? []);
  const collective = moreCollectives.length === 0 ? first?.figures : null;
  const losses = patterns.filter(mayLose);
  const plain: [ResultName, number | null | undefined][] = [
    ['bus-bandwidth', collective?.busGbps],
    ['algorithm-bandwidth', collective?.algorithmGbps],
    ['collective-time', collective?.timeNs],
    ['throughput', totals.gbps],
    ['ops', totals.opsPerSecond],
    ['worst-second', totals.worstSecond?.gbps],
    ['slowest-follower', memberRates.length === members.length ? leastOf(memberRates) : null],
    ['burst-p50', moreBursts.length === 0 ? bursts?.p50Ns : null],
    ['burst-p99', moreBursts.length === 0 ? bursts?.p99Ns : null],
    ['lost-datagrams', losses.length > 0 ? sumOf(losses, (pattern) => lostIn(pattern) ?? Number.NaN) : null],
  ];
  const all: (FigureKind & { value?: number | null })[] = [
    ...plain.map(([result, value]) => ({ result, patternId, measure: null, value })),
    ...totals.latencies.flatMap(({ measure, ...timed }) =>
      latencyNames.map((result) => ({ result, patternId, measure, value: timed[latencyFields[result]] })),
    ),
  ];
  return all.filter((figure): figure is Figure => Number.isFinite(figure.value));
}

/** Of one follower, in one pattern or in all. */
export function figuresOfTotals(patternId: number | null, totals: Totals | null): Figure[] {
  return scopeFigures(patternId, totals, totals ? [totals] : [], []);
}

/** The cluster's, then each pattern's. What was not measured, or only in part, is left out. */
export function figuresOf({ cluster, followers, patterns, parts }: RunRecord): Figure[] {
  const initiators = followers.flatMap(({ totals }) => totals ?? []);
  return [
    ...scopeFigures(null, cluster, initiators, patterns),
    ...patterns.flatMap((pattern) => {
      const own = parts.filter(({ patternId }) => patternId === pattern.id);
      return scopeFigures(pattern.id, pattern.totals, own, [pattern]);
    }),
  ];
}

/** For showing: where there is one pattern, its figures only repeat the cluster's. */
export function withoutRepeats<Kind extends ResultChoice>(kinds: readonly Kind[]): Kind[] {
  const patternIds = new Set(kinds.flatMap(({ patternId }) => patternId ?? []));
  return kinds.filter(({ patternId }) => patternId === null || patternIds.size > 1);
}
