import type { ReactNode } from 'react';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../../../src-shared/common/units.ts';
import type { Distribution, RunRecord, Totals } from '../../../src-shared/model/runs/record.ts';
import {
  latenciesOfRun,
  MOST_HEADLINED,
  type Timing,
  timingLabel,
} from '../../../src-shared/presentation/latencies.ts';
import { percent, present } from '../../../src-shared/presentation/run-facts.ts';
import { Stat, Stats } from '../../ui/layout.tsx';
import { written } from './columns.ts';

type Percentiles = Pick<Distribution, 'p50Ns' | 'p99Ns' | 'p999Ns'> & Timing;

/** Three figures for one measure. Unlike latencies share none, so each then gets its own p99. */
export function LatencyStats({ latencies, absent }: { latencies: readonly Percentiles[]; absent: string }): ReactNode {
  const [only, second] = latencies;
  if (second) {
    return latencies
      .slice(0, MOST_HEADLINED)
      .map(({ p50Ns, p99Ns, ...timing }) => (
        <Stat
          key={timingLabel(timing)}
          label={`p99, ${timingLabel(timing)}`}
          value={written(p99Ns, formatNs)}
          note={`p50 ${written(p50Ns, formatNs)}`}
        />
      ));
  }
  return Object.entries({ p50: only?.p50Ns, p99: only?.p99Ns, 'p99.9': only?.p999Ns }).map(([name, ns]) => (
    <Stat
      key={name}
      label={`Latency ${name}`}
      value={written(ns, formatNs)}
      note={only ? (ns === null ? 'not in the report' : timingLabel(only)) : absent}
    />
  ));
}

function worstNote({ worstSecond, gbps, windowsCoincide }: Totals): string {
  if (!worstSecond) return 'no whole second recorded';
  const when = `from ${Number((worstSecond.startNs / NS_PER_SECOND).toFixed(1))} s`;
  if (!windowsCoincide) return `while all ran, ${when}`;
  return present(gbps !== null && gbps > 0 && `${percent(worstSecond.gbps / gbps)} of mean`, when);
}

/** The figures that sum up a run. */
export function Headline({ record }: { record: RunRecord }): ReactNode {
  const totals = record.cluster;
  if (!totals) return null;
  const { gbps, opsPerSecond, operations, windowNs, worstSecond, offeredGbps, partial } = totals;
  return (
    <Stats>
      <Stat
        label={partial ? 'Throughput (partial)' : 'Throughput'}
        value={written(gbps, formatGbps)}
        note={windowNs !== null && `mean over ${formatNs(windowNs)}`}
      />
      <Stat label="Worst second" value={written(worstSecond?.gbps, formatGbps)} note={worstNote(totals)} />
      {offeredGbps && gbps !== null ? (
        <Stat label="Load carried" value={percent(gbps / offeredGbps)} note={`of ${formatGbps(offeredGbps)} offered`} />
      ) : null}
      <Stat
        label="Operations"
        value={written(opsPerSecond, formatOpsPerSecond)}
        note={operations !== null && `${formatCount(operations)} in all`}
      />
      <LatencyStats latencies={latenciesOfRun(record)} absent="not timed" />
    </Stats>
  );
}
