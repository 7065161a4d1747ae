// What pages read from a stored run, each cut to a size that a page can take in at once.

import type { FlowCell, LogTail, OpenedRun } from '../../../src-shared/api/runs.ts';
import { hostsOf } from '../../../src-shared/common/many-hosts.ts';
import type { QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import { standingOfRun } from '../../../src-shared/presentation/standing.ts';
import { flowsOf } from '../../results/figures/queue-pairs.ts';
import type { StoredRun } from '../../results/history/stored-run.ts';
import { type RecordOf, verdictOfRecord } from '../../results/store/open-record.ts';
import { pace } from '../../storage/pace.ts';

const MOST_QUEUE_PAIR_ROWS = 12_000;
const LOG_TAIL_LENGTH = 32 * 1024;

/** The inventories are most of a large run's record, and pages use only their plain facts. */
export async function openedRun(id: string, stored: RecordOf<'run'>): Promise<OpenedRun> {
  const { record } = stored.run;
  const hosts = record.hosts.map(({ name, inventory }) => ({
    name,
    inventory: inventory && {
      ...inventory,
      interfaces: undefined,
      adapters: (inventory.adapters ?? []).map((adapter) => ({
        ...adapter,
        ports: adapter.ports.map((port) => ({ ...port, gids: [] })),
      })),
    },
  }));
  // A verdict that cannot be read is reported where it is shown.
  const verdict = await verdictOfRecord(stored).catch(() => null);
  return { id, path: stored.path, record: { ...record, hosts }, standing: standingOfRun(record, verdict) };
}

export interface RowFilter {
  followerId?: number;
  patternId?: number;
}

async function* rowsOf(run: StoredRun, { followerId, patternId }: RowFilter): AsyncGenerator<QueuePairRow> {
  for await (const row of run.queuePairs()) {
    if ((followerId ?? row.followerId) === row.followerId && (patternId ?? row.patternId) === row.patternId) yield row;
    await pace();
  }
}

export async function queuePairsOf(
  run: StoredRun,
  filter: RowFilter,
): Promise<{ rows: QueuePairRow[]; total: number }> {
  const rows: QueuePairRow[] = [];
  const keepSlowest = (): unknown => rows.sort((a, b) => (a.gbps ?? 0) - (b.gbps ?? 0)).splice(MOST_QUEUE_PAIR_ROWS);
  let total = 0;
  for await (const row of rowsOf(run, filter)) {
    total++;
    if (rows.push(row) === 2 * MOST_QUEUE_PAIR_ROWS) keepSlowest();
  }
  if (total > MOST_QUEUE_PAIR_ROWS) keepSlowest();
  return { rows, total };
}

export async function flowCellsOf(run: StoredRun, patternId: number): Promise<FlowCell[]> {
  const flows = await flowsOf(run.record, rowsOf(run, { patternId }));
  return flows.map(({ senderId, receiverId, gbps }) => [senderId, receiverId, Number(gbps.toPrecision(6))]);
}

export async function logOf(run: StoredRun, name: string): Promise<LogTail> {
  const text = await run.log(name);
  return { name, text: text.slice(-LOG_TAIL_LENGTH), isCut: text.length > LOG_TAIL_LENGTH };
}

export async function problemLogOf(run: StoredRun, index: number): Promise<LogTail | null> {
  const { problems, followers } = run.record;
  const { followerId, ...place } = problems[index] ?? {};
  const [host] = hostsOf(place);
  const follower = followers.find(({ id, alias }) => (followerId === undefined ? alias === host : id === followerId));
  const [name, hostName] = follower ? [follower.alias, follower.host] : [host, host];
  if (name === undefined || hostName === undefined) return null;
  // A host's first agent is started before its alias is known, and its log is named for the host.
  const isFirst = !follower || followers.find((other) => other.host === hostName) === follower;
  const logs = await Promise.all([name, ...(isFirst ? [hostName, `${hostName}/0`] : [])].map((one) => logOf(run, one)));
  return { ...(logs.find(({ text }) => text !== '') ?? { text: '', isCut: false }), name };
}
