// A probe's values as lines, in bounded room however long the run and however many its hosts.
import { entryOf } from '../common/collections.ts';
import { NS_PER_SECOND } from '../common/duration.ts';
import { listSome } from '../common/many-hosts.ts';
import { causesOf, isFiltered, type ProbeRecord, type ProbeValue, periodsNsOf } from '../model/probes/probes.ts';
import { formatProbeValue } from '../model/probes/results.ts';

export const MOST_STRETCHES = 240;
const MOST_LINES = 8;

export type ChartPoint = [second: number, value: number | null];

export interface ProbeChart {
  probe: Omit<ProbeRecord, 'sources'>;
  /** Empty if it has no value. */
  lines: { name: string; points: ChartPoint[] }[];
  /** Nothing is known between its values, so no line may join them. */
  isSparse: boolean;
  /** No host has the metric. */
  isAbsent: boolean;
  isRemoved: boolean;
  /** What the lines do not show, in sentences. */
  notes: string[];
}

interface Stretch {
  low?: [number, number];
  high?: [number, number];
  gapSecond?: number;
}

/** Keeps the extremes of each stretch of time, since a mean would hide the moment that matters. */
class Track {
  private stretches = new Map<number, Stretch>();

  constructor(private widthSeconds: number) {}

  add(point: ChartPoint): void {
    const [second, value] = point;
    const stretch = entryOf(this.stretches, Math.floor(second / this.widthSeconds), () => ({}));
    if (value === null) stretch.gapSecond = second;
    else {
      if (!stretch.low || value < stretch.low[1]) stretch.low = [second, value];
      if (!stretch.high || value >= stretch.high[1]) stretch.high = [second, value];
    }
    if (this.stretches.size <= MOST_STRETCHES) return;
    const kept = this.points('low', 'high');
    this.widthSeconds *= 2;
    this.stretches = new Map();
    for (const one of kept) this.add(one);
  }

  points(...ends: ('low' | 'high')[]): ChartPoint[] {
    const all = [...this.stretches.values()].flatMap((stretch): ChartPoint[] => [
      ...ends.map((end) => stretch[end]).filter((point) => point !== undefined),
      ...(stretch.gapSecond === undefined ? [] : [[stretch.gapSecond, null] as ChartPoint]),
    ]);
    return all
      .sort(([a], [b]) => a - b)
      .filter(([second, value], index) => {
        const [earlierSecond, earlierValue] = all[index - 1] ?? [];
        return second !== earlierSecond || value !== earlierValue;
      });
  }
}

export class ProbeChartBuilder {
  isRemoved = false;
  private readonly labels: Map<number | null, string>;
  /** Given up once there are too many to tell apart. */
  private own: Map<number | null, Track> | undefined = new Map();
  private readonly all: Track;
  private readonly answered = new Set<number | null>();
  private readonly noted = new Map<NonNullable<ProbeValue['note']>, Set<number | null>>();
  private lowest: ProbeValue | undefined;
  private highest: ProbeValue | undefined;

  constructor(private readonly probe: ProbeRecord) {
    this.labels = new Map(probe.sources.map(({ followerId, label }) => [followerId, label]));
    this.all = this.newTrack();
  }

  add(one: ProbeValue): void {
    const { followerId, note } = one;
    if (note) entryOf(this.noted, note, () => new Set()).add(followerId);
    // Beside the whole sums, a partial one would look like a dip.
    const value = note === 'partial' ? null : one.value;
    // Like the throughput, a rate is drawn in the middle of its stretch. A reading from before the traffic is drawn at 0.
    const atNs = this.probe.counter === 'rise' ? one.timeNs : one.timeNs - one.spanNs / 2;
    const point: ChartPoint = [Math.max(0, Math.round(atNs / 1e6) / 1000), value];
    if (value === null) return this.own?.get(followerId)?.add(point);
    this.answered.add(followerId);
    if (this.answered.size > MOST_LINES) this.own = undefined;
    if (this.own) entryOf(this.own, followerId, () => this.newTrack()).add(point);
    this.all.add(point);
    if (value < (this.lowest?.value ?? Infinity)) this.lowest = one;
    if (value > (this.highest?.value ?? -Infinity)) this.highest = one;
  }

  chart(): ProbeChart {
    const { sources, ...probe } = this.probe;
    const ownLines = [...(this.own ?? [])]
      .sort(([a], [b]) => (a ?? 0) - (b ?? 0))
      .map(([id, track]) => ({ name: this.labelOf(id), points: track.points('low', 'high') }));
    const spread = () => [
      { name: 'highest', points: this.all.points('high') },
      { name: 'lowest', points: this.all.points('low') },
    ];
    return {
      probe,
      lines: this.own ? ownLines : spread(),
      isSparse: isFiltered(this.probe) || causesOf(probe).length > 0 || periodsNsOf(probe).length === 0,
      isAbsent: this.answered.size === 0 && (this.noted.get('absent')?.size ?? 0) === sources.length,
      isRemoved: this.isRemoved,
      notes: this.notes(),
    };
  }

  private newTrack(): Track {
    return new Track(Math.min(NS_PER_SECOND, ...periodsNsOf(this.probe)) / NS_PER_SECOND);
  }

  private labelOf(followerId: number | null): string {
    return this.labels.get(followerId) ?? `${this.probe.aggregation} of hosts`;
  }

  private notes(): string[] {
    const sentences = {
      absent: (where: string) => `Absent on ${where}.`,
      saturated: (where: string) =>
        `A counter is stuck at its highest value (${where}), so the true values may be higher.`,
      reset: (where: string) => `A counter was reset (${where}), so the true values may be higher.`,
      partial: () => 'Moments that lack some hosts are left out.',
    };
    const extreme = (word: string, one: ProbeValue | undefined): string[] =>
      this.own || !one
        ? []
        : [`${word}: ${formatProbeValue(one.value ?? 0, this.probe.unit)} on ${this.labelOf(one.followerId)}.`];
    return [
      ...extreme('Highest', this.highest),
      ...extreme('Lowest', this.lowest),
      ...[...this.noted].flatMap(
        ([note, ids]) => sentences[note]?.(listSome([...ids].map((id) => this.labelOf(id)))) ?? [],
      ),
    ];
  }
}

/** Why a chart has nothing to draw. */
export function whyEmpty({ isAbsent, probe, notes }: ProbeChart): string {
  if (isAbsent) return 'absent';
  if (!isFiltered(probe)) return 'no value';
  const passesAnyRise = probe.filter.above === 0 && probe.filter.below === undefined && probe.counter === 'rate';
  return passesAnyRise && notes.length === 0 ? 'did not move' : 'nothing passed its filter';
}

/** The lines in the unit that they are shown in, so that an axis has round ticks: bits, or GiB. */
export function plotOf({
  probe: { unit },
  lines,
}: ProbeChart): Pick<ProbeChart, 'lines'> & { format: (plotted: number) => string } {
  const most = Math.max(1, ...lines.flatMap(({ points }) => points.map(([, value]) => value ?? 0)));
  const step = unit === 'bytes' ? 1024 ** Math.floor(Math.log2(most) / 10) : unit === 'bytes/s' ? 1 / 8 : 1;
  return {
    lines: lines.map(({ name, points }) => ({
      name,
      points: points.map(([second, value]) => [second, value && value / step]),
    })),
    format: (plotted) => formatProbeValue(plotted * step, unit),
  };
}
