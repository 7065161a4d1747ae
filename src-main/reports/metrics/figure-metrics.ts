// Results, ports and paths as metrics. A stored record and a study that is going on share them.

import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import type { FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import type { MovedCounter } from '../../../src-shared/model/probes/counters.ts';
import { isProbeResultName, readProbeResultName } from '../../../src-shared/model/probes/results.ts';
import {
  type FigureKind,
  figuresOf,
  latencyFields,
  resultKinds,
  withoutMerged,
} from '../../../src-shared/model/runs/figures.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { LoadSearch } from '../../../src-shared/model/search.ts';
import type { Labels, Metric, MetricSet } from './open-metrics.ts';

const probeMetrics = {
  // A name that ends in _total is a Prometheus counter.
  total: { name: 'probe_rise', help: "A counter's rise over the run, added up over its ports." },
  rate: { name: 'probe_rate', help: "A counter's rise over the run, for each second of traffic." },
  max: { name: 'probe_max', help: "A probe's highest value in the run." },
};

export function metricOfKind({ result, patternId, measure, probe }: FigureKind): [Metric, Labels] {
  if (isProbeResultName(result)) {
    const { probe: name, statistic = 'max' } = readProbeResultName(result) ?? {};
    return [probeMetrics[statistic], { probe: name, metric: probe?.metric, unit: probe?.unit }];
  }
  const pattern = patternId ?? 'all';
  if (result in latencyFields)
    return [
      { name: 'latency', help: 'Latency. The measure says what was timed.', unit: 'ns' },
      { pattern, statistic: result, measure: measure ?? undefined },
    ];
  const { label, unit } = resultKinds[result];
  const name = result === 'ops' ? 'operations_per_second' : result.replaceAll('-', '_');
  return [{ name, help: `${label}.`, unit: unit === 'Gb/s' || unit === 'ns' ? unit : undefined }, { pattern }];
}

export function addErrorCounters(
  metrics: MetricSet,
  labels: Labels,
  moved: readonly Pick<MovedCounter, 'counter' | 'rise' | 'atLeast'>[],
  prefix = '',
): void {
  const metric = { name: `${prefix}error_rise`, help: 'The rise of an error counter that moved.' };
  for (const { counter, rise, atLeast } of moved) metrics.add(metric, { ...labels, counter, at_least: atLeast }, rise);
}

export function addRunFigures(metrics: MetricSet, record: RunRecord, labels: Labels = {}): void {
  for (const figure of record.outcome === 'passed' ? withoutMerged(figuresOf(record)) : []) {
    const [metric, own] = metricOfKind(figure);
    metrics.add(metric, { ...labels, ...own }, figure.value);
  }
}

export function addFollowers(metrics: MetricSet, { followers, errorCounters, outcome }: RunRecord): void {
  const moved = new Map(errorCounters.map((port) => [port.followerId, port.moved]));
  const payload = {
    name: 'port_payload',
    help: 'Payload through a port, whoever initiated it.',
    unit: 'Gb/s',
  } as const;
  for (const { id, alias, host, choice, sentGbps, receivedGbps } of followers) {
    const labels = { follower: id, alias, host, device: choice?.device };
    addErrorCounters(metrics, labels, moved.get(id) ?? []);
    if (outcome !== 'passed') continue;
    metrics.add(payload, { ...labels, direction: 'send' }, sentGbps);
    metrics.add(payload, { ...labels, direction: 'receive' }, receivedGbps);
  }
}

type PortFigures = Partial<
  Record<`${'send' | 'receive'}${'' | 'Together'}Gbps` | 'gpuGbps' | 'latencyNs', number | null>
>;

function addPort(metrics: MetricSet, labels: Labels, figures: PortFigures = {}): void {
  const rate = (name: string, help: string): Metric => ({ name, help, unit: 'Gb/s' });
  const alone = rate('port_bandwidth', "A port's best rate where nothing contended.");
  const together = rate('port_together_bandwidth', "A port's rate with all of its host's adapters at once.");
  for (const direction of ['send', 'receive'] as const) {
    metrics.add(alone, { ...labels, direction }, figures[`${direction}Gbps`]);
    metrics.add(together, { ...labels, direction }, figures[`${direction}TogetherGbps`]);
  }
  metrics.add(rate('port_gpu_bandwidth', "The slower direction, to or from a GPU's memory."), labels, figures.gpuGbps);
  metrics.add({ name: 'port_latency', help: "A port's best half round trip.", unit: 'ns' }, labels, figures.latencyNs);
}

export function addCheckPorts(metrics: MetricSet, { members }: FabricCheck): void {
  for (const { alias, host, device, rail, figures, errorCounters } of members) {
    addPort(metrics, { alias, host, device, rail }, figures);
    addErrorCounters(metrics, { alias, host, device, rail }, errorCounters ?? []);
  }
}

export function addCheckPaths(metrics: MetricSet, { members, paths }: FabricCheck): void {
  const works = { name: 'path_works', help: '1 if a path carried all that was sent on it.' };
  const bandwidth = { name: 'path_bandwidth', help: 'The rate of one direction of a pair.', unit: 'Gb/s' } as const;
  const latency = { name: 'path_latency', help: 'Half the round trip of a pair.', unit: 'ns' } as const;
  for (const { from, to, state, gbps, latencyNs, latencyP99Ns } of paths) {
    const labels = { from: members[from]?.alias, to: members[to]?.alias };
    metrics.add(works, labels, state === 'ok');
    metrics.add(bandwidth, labels, gbps);
    metrics.add(latency, { ...labels, statistic: 'p50' }, latencyNs);
    metrics.add(latency, { ...labels, statistic: 'p99' }, latencyP99Ns);
  }
}

export function addAcceptance(metrics: MetricSet, { hosts }: Acceptance): void {
  const statusOf = (what: string): Metric => ({
    name: `${what}_status`,
    help: `Always 1. The status label has the verdict on the ${what}.`,
  });
  for (const { host, group, status, adapters } of hosts) {
    metrics.add(statusOf('host'), { host, group, status }, 1);
    for (const { alias, device, rail, figures, counters = [], checks, ...adapter } of adapters) {
      const labels = { alias, host, device, rail };
      metrics.add(statusOf('adapter'), { ...labels, status: adapter.status }, 1);
      for (const [check, own] of Object.entries(checks))
        metrics.add(statusOf('check'), { ...labels, check, status: own.status }, 1);
      addPort(metrics, labels, figures);
      addErrorCounters(metrics, labels, counters);
    }
  }
}

export function addSearch(metrics: MetricSet, { best, steps }: LoadSearch): void {
  const load = (name: string, help: string): Metric => ({ name: `search_${name}`, help, unit: 'Gb/s' });
  metrics.add(
    load('best_load', 'The highest load of one sender that held.'),
    { limit: best?.limit },
    best?.offeredLoadGbps,
  );
  for (const { number: step, outcome, offeredLoadGbps, achievedGbps } of steps) {
    metrics.add(load('offered_load', 'What one sender offered in a step.'), { step, outcome }, offeredLoadGbps);
    metrics.add(
      load('achieved_load', 'The mean of what the senders achieved in a step.'),
      { step, outcome },
      achievedGbps,
    );
  }
}
