import { formatGbps, formatNs, formatOpsPerSecond } from '../common/units.ts';
import type { CampaignPoint } from '../model/campaigns/record.ts';
import { figuresOf } from '../model/runs/figures.ts';
import type { RunRecord } from '../model/runs/record.ts';
import { latenciesInBrief, latenciesOfRun, nsOrNull } from './latencies.ts';

export const pointFigureTitles = ['bus bandwidth', 'throughput', 'rate', 'p50 latency', 'command time'];

/** One for each of `pointFigureTitles`, and null where the point has none. */
export function pointFigures({ commandTimes, state }: CampaignPoint, run: RunRecord | null): (string | null)[] {
  if (state !== 'passed' || !run) return pointFigureTitles.map(() => null);
  const bus = figuresOf(run).find(({ result, patternId }) => result === 'bus-bandwidth' && patternId === null);
  // The sum of a collective's chunks is not what it is known by.
  const totals = bus && run.patterns.length === 1 ? null : run.cluster;
  const { gbps = null, opsPerSecond = null } = totals ?? {};
  const medians = latenciesInBrief(totals ? latenciesOfRun(run) : [], ({ p50Ns }) => nsOrNull(p50Ns));
  return [
    bus ? `${formatGbps(bus.value)} (bus)` : null,
    gbps === null ? null : formatGbps(gbps),
    opsPerSecond === null ? null : formatOpsPerSecond(opsPerSecond),
    medians.join(', ') || null,
    commandTimes.length === 0 ? null : formatNs(Math.max(...commandTimes.map(({ elapsedNs }) => elapsedNs))),
  ];
}
