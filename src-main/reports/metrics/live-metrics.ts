// The figures of the study that is going on, for Prometheus to scrape.
import { entryOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import {
  type PortErrors,
  type ProbeRecord,
  type ProbeValue,
  periodsNsOf,
} from '../../../src-shared/model/probes/probes.ts';
import type { LiveFigures, SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import { RunProgress } from '../../studies/run-progress.ts';
import type { RecordPlace, StudyEvent } from '../../studies/study.ts';
import type { StudyWatcher } from '../../studies/watchers.ts';
import { addAcceptance, addCheckPorts, addErrorCounters, addRunFigures, addSearch } from './figure-metrics.ts';
import { type Labels, MetricSet } from './open-metrics.ts';

/** A fabric check's rounds may have a pattern for each flow. */
const MOST_PATTERNS = 16;
/** Followers report once a second. A figure that is later than this is no longer served as current. */
const STALE_MS = 3000;

type Timed<Value> = Value & { atMs: number };

const isCurrent = ({ atMs }: Timed<unknown>, moreMs = 0): boolean => performance.now() - atMs < STALE_MS + moreMs;

class Measurement {
  private readonly progress: RunProgress;
  private readonly ports = new Map<number, PortErrors>();
  private readonly probes = new Map<ProbeRecord, Map<number | null, Timed<ProbeValue>>>();
  private point: Timed<SeriesPoint> | undefined;

  constructor(experiment: Experiment) {
    this.progress = new RunProgress({ id: '', name: '', target: '' }, experiment);
  }

  add(event: RunEvent): void {
    const atMs = performance.now();
    this.progress.add(event);
    const point = this.progress.takePoints().at(-1);
    if (point) this.point = { ...point, atMs };
    if (event.type === 'error-counters') this.ports.set(event.port.followerId, event.port);
    if (event.type === 'probe-removed') this.probes.delete(event.probe);
    if (event.type !== 'probe-values') return;
    const latest = entryOf(this.probes, event.probe, () => new Map<number | null, Timed<ProbeValue>>());
    for (const value of event.values) latest.set(value.followerId, { ...value, atMs });
  }

  /** Measurements that go on side by side, as in a burn-in, each number their own patterns. */
  addTo(metrics: MetricSet, isAlone: boolean): void {
    const { followers, patterns } = this.progress.picture();
    const byId = new Map(followers.map(({ id, alias, host, device }) => [id, { alias, host, device: device ?? '' }]));
    const labelsOf = (id: number | null): Labels => (id === null ? {} : { ...byId.get(id) });
    const current = this.point && isCurrent(this.point) ? this.point : undefined;
    if (current && isAlone) {
      const { stage, byPattern } = current;
      metrics.add({ name: 'live_measuring', help: '0 in a warm-up or a cool-down.' }, {}, stage === 'window');
      addSecond(metrics, 'all', { ...current, ...(patterns.length > 1 && { latencies: [] }) });
      if (patterns.length <= MOST_PATTERNS)
        for (const [id, own] of Object.entries(byPattern)) addSecond(metrics, id, own);
    }
    if (current) {
      const metric = { name: 'live_follower_throughput', help: 'What a follower initiated.', unit: 'Gb/s' } as const;
      for (const [id, gbps] of Object.entries(current.gbpsByFollower)) metrics.add(metric, labelsOf(Number(id)), gbps);
    }
    for (const { followerId, moved } of this.ports.values())
      addErrorCounters(metrics, labelsOf(followerId), moved, 'live_');
    const probeMetric = { name: 'live_probe', help: "A probe's latest value. An aggregate has no host." };
    for (const [probe, latest] of this.probes) {
      // A filter keeps back the values that follow, so the last one must not stand for them. Unless they are the same.
      const periodMs = probe.filter.changed ? Infinity : (1000 * Math.min(...periodsNsOf(probe))) / NS_PER_SECOND;
      const labels = { probe: probe.name, metric: probe.metric, unit: probe.unit };
      for (const [id, one] of latest)
        if (!one.note && isCurrent(one, periodMs)) metrics.add(probeMetric, { ...labels, ...labelsOf(id) }, one.value);
    }
  }
}

function addSecond(metrics: MetricSet, pattern: string, { gbps, opsPerSecond, latencies }: LiveFigures): void {
  metrics.add({ name: 'live_throughput', help: 'Throughput in the last second.', unit: 'Gb/s' }, { pattern }, gbps);
  metrics.add(
    { name: 'live_operations_per_second', help: 'Operations in the last second.' },
    { pattern },
    opsPerSecond,
  );
  const latency = { name: 'live_latency', help: 'Latency in the last second.', unit: 'ns' } as const;
  for (const { measure, p50Ns, p99Ns, p999Ns } of latencies)
    for (const [statistic, ns] of Object.entries({ p50: p50Ns, p99: p99Ns, 'p99.9': p999Ns }))
      metrics.add(latency, { pattern, statistic, measure }, ns);
}

class WatchedStudy implements StudyWatcher {
  isOver = false;
  private record: RecordPlace | undefined;
  private step: Extract<StudyEvent, { type: 'step' }> | undefined;
  private readonly measurements = new Set<Measurement>();
  /** A run may be shorter than the time between two scrapes, so the results of the last one stay. */
  private lastRun: RunRecord | undefined;

  constructor(private readonly onOpened: (study: WatchedStudy) => void) {}

  onEvent(event: StudyEvent): void {
    if (event.type === 'step') this.step = event;
    if (event.type === 'run-ended') this.lastRun = event.run;
    if (event.type !== 'opened') return;
    this.record = event.record;
    this.onOpened(this);
  }

  onMeasurement(experiment: Experiment): (event: RunEvent | null) => void {
    const measurement = new Measurement(experiment);
    this.measurements.add(measurement);
    return (event) => {
      if (event) measurement.add(event);
      else this.measurements.delete(measurement);
    };
  }

  onEnd(): void {
    this.isOver = true;
  }

  get labels(): Labels {
    return { record: this.record?.id, kind: this.record?.kind };
  }

  addTo(metrics: MetricSet): void {
    const { step, check, search, acceptance } = this.step ?? {};
    if (step?.total && !this.isOver) {
      metrics.add({ name: 'study_steps', help: 'How many points or rounds the study has.' }, {}, step.total);
      metrics.add({ name: 'study_steps_done', help: 'How many of them are done.' }, {}, step.done);
    }
    for (const measurement of this.measurements) measurement.addTo(metrics, this.measurements.size === 1);
    if (check) addCheckPorts(metrics, check.record);
    if (acceptance) addAcceptance(metrics, acceptance);
    if (search) addSearch(metrics, search);
    if (this.lastRun) addRunFigures(metrics, this.lastRun, { run: this.lastRun.id, point: this.lastRun.description });
  }
}

/** Follows the latest study that keeps a record. */
export class LiveMetrics {
  private study: WatchedStudy | undefined;

  readonly watch = (): StudyWatcher => new WatchedStudy((study) => (this.study = study));

  text(): string {
    const metrics = new MetricSet();
    metrics.add({ name: 'study_running', help: '1 while a study is going on.' }, {}, this.study?.isOver === false);
    this.study?.addTo(metrics);
    return [...metrics.lines(this.study?.labels ?? {})].join('');
  }
}
