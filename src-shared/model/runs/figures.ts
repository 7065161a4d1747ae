// The results that plots, comparisons and thresholds call by name.
import { leastOf, sumOf } from '../../common/collections.ts';
import { formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../../common/units.ts';
import { measureLabels } from '../../presentation/run-labels.ts';
import type { ProbeUnit } from '../probes/probes.ts';
import {
  countsTrouble,
  formatProbeValue,
  isProbeResultName,
  type ProbeFigures,
  type ProbeOrigin,
  type ProbeResult,
  type ProbeResultName,
  probeResultName,
  probeStatistics,
  readProbeResultName,
  unitOfStatistic,
} from '../probes/results.ts';
import { lostIn, mayLose } from './loss.ts';
import type { Distribution, LatencyMeasure, PatternRecord, RunRecord, Totals } from './record.ts';

export type Unit = 'Gb/s' | 'op/s' | 'ns' | 'count' | 'index';

/** These names are stored and scripted against, so they are only ever added to. */
export const resultKinds = {
  throughput: { label: 'Throughput', unit: 'Gb/s' },
  ops: { label: 'Operations a second', unit: 'op/s' },
  'worst-second': { label: 'Worst second', unit: 'Gb/s' },
  'slowest-follower': { label: 'Slowest follower', unit: 'Gb/s' },
  fairness: { label: "Jain's fairness", unit: 'index' },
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

export type FixedResultName = keyof typeof resultKinds;
export const resultNames = Object.keys(resultKinds) as FixedResultName[];
/** A probe's results are named after it: `probe.pauses.total`. */
export type ResultName = FixedResultName | ProbeResultName;

export function isResultName(name: unknown): name is ResultName {
  return isProbeResultName(name) || resultNames.some((known) => known === name);
}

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
  /** Asks for the latency of all patterns together, as `merged.p99` does. See `choicesOf`. */
  isMerged?: boolean;
}

/** Figures may be averaged or compared only if their `figureKey`s agree. */
export interface FigureKind extends ResultChoice {
  /** Null unless it is a latency. */
  measure: LatencyMeasure | null;
  /** Only of a probe's result. */
  probe?: ProbeOrigin;
}

/** Enough to tell a result's unit, and which way is better. */
export type Measurable = Pick<FigureKind, 'result' | 'probe'>;

/** Only the fields that say what a figure is. */
export function kindOf({ result, patternId, measure, probe }: FigureKind): FigureKind {
  return { result, patternId, measure, ...(probe && { probe }) };
}

export interface Figure extends FigureKind {
  /** In its result's unit. */
  value: number;
}

/** As a share of the value. A percentile is the middle of a histogram's bucket, so steady ones only seem exact. */
export function resolutionOf(result: ResultName): number {
  return /^(burst-)?p\d/.test(result) ? 1 / 128 : 0;
}

/** As users write it: `p99`, or `pattern2.p99`. */
export function choiceName({ result, patternId, isMerged }: ResultChoice): string {
  if (isMerged) return `merged.${result}`;
  return patternId === null ? result : `pattern${patternId}.${result}`;
}

export function isChoice(kind: ResultChoice, { result, patternId }: ResultChoice): boolean {
  return kind.result === result && kind.patternId === patternId;
}

/** A victim's latency says nothing once it is merged with its aggressors', and nor does a share of unlike flows. */
function isByPattern(result: ResultName): boolean {
  return result in latencyFields || result === 'fairness';
}

function patternIdsOf(kinds: readonly ResultChoice[]): number[] {
  return [...new Set(kinds.flatMap(({ patternId }) => patternId ?? []))];
}

/** What a choice stands for among these figures. Where there are several patterns, `p99` is that of each by itself. */
export function choicesOf<Choice extends ResultChoice>(choice: Choice, kinds: readonly ResultChoice[]): Choice[] {
  const patternIds = patternIdsOf(kinds);
  if (choice.patternId !== null || choice.isMerged || !isByPattern(choice.result) || patternIds.length < 2)
    return [choice];
  return patternIds.map((patternId) => ({ ...choice, patternId }));
}

export function figureKey(kind: FigureKind): string {
  return `${choiceName({ result: kind.result, patternId: kind.patternId })}/${kind.measure}${kind.probe ? `/${kind.probe.metric}/${kind.probe.unit}` : ''}`;
}

function resultLabel(result: ResultName): string {
  if (!isProbeResultName(result)) return resultKinds[result].label;
  const { probe, statistic = 'max' } = readProbeResultName(result) ?? {};
  return `${{ total: 'Total', rate: 'Rate', max: 'Maximum' }[statistic]} of probe ${probe}`;
}

export function figureLabel({ result, patternId, measure, isMerged }: ResultChoice & Partial<FigureKind>): string {
  const timed = measure ? ` (${measureLabels[measure].short})` : '';
  const scope = isMerged ? ', patterns merged' : patternId === null ? '' : `, pattern ${patternId}`;
  return `${resultLabel(result)}${timed}${scope}`;
}

export function unitOfResult({ result, probe }: Measurable): Unit | ProbeUnit {
  if (!isProbeResultName(result)) return resultKinds[result].unit;
  return probe?.unit ?? (result.endsWith('.rate') ? '1/s' : 'count');
}

const formats: Record<Unit, (value: number) => string> = {
  'Gb/s': formatGbps,
  'op/s': formatOpsPerSecond,
  ns: formatNs,
  count: (count) => formatCount(Number(count.toFixed(1))),
  index: (index) => index.toFixed(3),
};

/** A probe's result needs its kind, since its name does not give its unit. */
export function formatResult(of: ResultName | Measurable, value: number): string {
  const { result, probe }: Measurable = typeof of === 'string' ? { result: of } : of;
  if (!isProbeResultName(result)) return formats[resultKinds[result].unit](value);
  return formatProbeValue(value, unitOfResult({ result, probe }) as ProbeUnit);
}

/** Whether it adds up the followers' figures, so that no one of them can be held to it. */
export function isSummed(result: ResultName): boolean {
  return result === 'throughput' || result === 'ops' || result === 'worst-second';
}

/** Null where a change is neither: a probe of the CPU, of a temperature, or of bytes sent. */
export function betterOf({ result, probe }: Measurable): 'higher' | 'lower' | null {
  if (isProbeResultName(result)) return probe && countsTrouble(probe.metric) ? 'lower' : null;
  return result === 'fairness' || resultKinds[result].unit.endsWith('/s') ? 'higher' : 'lower';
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
    ['fairness', patterns.length === 1 ? patterns[0]?.fairness?.index : null],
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

/** `own` are the run's, or one source's. */
export function figuresOfProbe(probe: ProbeResult, own: ProbeFigures = probe): Figure[] {
  return probeStatistics.flatMap((statistic) => {
    const [result, value] = [probeResultName(probe.name, statistic), own[statistic]];
    const origin = { metric: probe.metric, unit: unitOfStatistic(probe.unit, statistic) };
    return value === null ? [] : { result, patternId: null, measure: null, probe: origin, value };
  });
}

/** The cluster's, each pattern's, and the probes'. What was not measured, or only in part, is left out. */
export function figuresOf({ cluster, followers, patterns, parts, probes = [] }: RunRecord): Figure[] {
  const initiators = followers.flatMap(({ totals }) => totals ?? []);
  return [
    ...scopeFigures(null, cluster, initiators, patterns),
    ...patterns.flatMap((pattern) => {
      const own = parts.filter(({ patternId }) => patternId === pattern.id);
      return scopeFigures(pattern.id, pattern.totals, own, [pattern]);
    }),
    ...(cluster?.partial === false ? probes.flatMap((probe) => figuresOfProbe(probe)) : []),
  ];
}

/** Without the latencies that merge several patterns. */
export function withoutMerged<Kind extends ResultChoice>(kinds: readonly Kind[]): Kind[] {
  const isOfSeveral = patternIdsOf(kinds).length > 1;
  return kinds.filter(({ patternId, result }) => !(isOfSeveral && patternId === null && isByPattern(result)));
}

/** For showing. One pattern's figures only repeat the cluster's, and the latencies of several are not merged. */
export function withoutRepeats<Kind extends ResultChoice>(kinds: readonly Kind[]): Kind[] {
  const isOfSeveral = patternIdsOf(kinds).length > 1;
  return withoutMerged(kinds).filter(({ patternId }) => patternId === null || isOfSeveral);
}
