// What each test takes from a size's run for its row.

import { leastOf } from '../../../src-shared/common/collections.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { SizeFigures, SizeRow, SizeTest } from '../../../src-shared/model/sizes.ts';
import { collectiveNotes } from '../../../src-shared/presentation/collective-facts.ts';
import { legend } from '../../../src-shared/presentation/run-facts.ts';

/** `run` has passed. `notes` go beneath the table, each once however many sizes give it. */
type Reader = (run: RunRecord) => { figures: SizeFigures; notes: string[] };

export const sizeReaders: Record<SizeTest, Reader> = {
  bw({ cluster, followers }) {
    const rates = followers.flatMap(({ totals }) => totals?.gbps ?? []);
    const { operations, gbps, opsPerSecond } = cluster ?? {};
    const isShared = rates.length > 1;
    return {
      figures: { operations, gbps, opsPerSecond, slowestGbps: isShared ? leastOf(rates) : null },
      notes: isShared ? [`Iterations, throughput and message rate are of all ${rates.length} senders together.`] : [],
    };
  },
  collective({ patterns }) {
    const collective = patterns[0]?.collective;
    if (!collective?.figures) return { figures: {}, notes: [] };
    const { iterations: operations, ranks: _ranks, ...figures } = collective.figures;
    return { figures: { operations, ...figures }, notes: collectiveNotes(collective) };
  },
  lat(run) {
    const { samples: operations, minNs, meanNs, p50Ns, p99Ns, p999Ns, maxNs } = run.cluster?.latencies[0] ?? {};
    return { figures: { operations, minNs, meanNs, p50Ns, p99Ns, p999Ns, maxNs }, notes: legend(run) };
  },
};

/** The two ends of a lone flow have nothing to be compared with. */
export function adaptersOfSize({
  adapters = [],
}: RunRecord): Pick<SizeRow, 'slowestAdapter' | 'slowestPartner' | 'apart'> {
  const [slowest] = adapters;
  if (!slowest || adapters.length <= 2) return {};
  return {
    slowestAdapter: slowest.alias,
    slowestPartner: slowest.partners.length === 1 ? slowest.partners[0] : undefined,
    apart: adapters.flatMap(({ alias, apart }) => (apart ? alias : [])),
  };
}
