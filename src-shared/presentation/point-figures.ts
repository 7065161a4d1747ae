import { formatGbps, formatNs, formatOpsPerSecond } from '../common/units.ts';
import type { CampaignPoint } from '../model/campaigns/record.ts';
import type { RunHeading } from '../model/runs/history.ts';
import { measureLabels } from './run-labels.ts';

/** Throughput, rate, median latency and time, each null where the point has none. */
export function pointFigures(
  { commandTimes, state }: CampaignPoint,
  run: Pick<RunHeading, 'latencies' | 'gbps' | 'opsPerSecond'> | null,
): (string | null)[] {
  if (state !== 'passed' || !run) return [null, null, null, null];
  const medians = run.latencies.flatMap(({ measure, p50Ns }) =>
    p50Ns === null ? [] : `${formatNs(p50Ns)} (${measureLabels[measure].short})`,
  );
  return [
    run.gbps === null ? null : formatGbps(run.gbps),
    run.opsPerSecond === null ? null : formatOpsPerSecond(run.opsPerSecond),
    medians.join(', ') || null,
    commandTimes.length === 0 ? null : formatNs(Math.max(...commandTimes.map(({ elapsedNs }) => elapsedNs))),
  ];
}
