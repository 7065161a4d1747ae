// How a run's check against its ports' counters is put into words, in the terminal, the app and reports.
import { groupBy } from '../common/collections.ts';
import { listSome } from '../common/many-hosts.ts';
import { counted, formatBytes } from '../common/units.ts';
import { type DirectionCheck, directions, type PortCheck } from '../model/probes/port-checks.ts';
import { percent, shown } from './run-facts.ts';

type Status = DirectionCheck['status'];

export interface CounterTable {
  title: string;
  columns: { title: string; align?: 'right' }[];
  /** Those that matter most come first. Null is an absent figure. */
  rows: (string | null)[][];
  notes: string[];
}

/** In the order of their weight. */
const sentences: Record<Exclude<Status, 'idle'>, (names: string) => string> = {
  'not-covered': (names) => `The counters do not cover the payload on ${names}, so the figures are in doubt.`,
  exceeded: (names) =>
    `More was counted on ${names} than headers explain: other traffic shared the port, or packets were sent again.`,
  'no-counters': (names) => `Not checked on ${names}: no byte counters could be read, as is usual in a pod.`,
  saturated: (names) => `Not checked on ${names}: a counter is stuck at its highest value.`,
  reset: (names) => `Not checked on ${names}: a counter was reset during the run.`,
  cached: (names) => `Not checked on ${names}: the driver had not yet refreshed its counters.`,
  'datagrams-lost': (names) => `What ${names} received is not checked, because datagrams were lost.`,
  'run-incomplete': (names) => `Not checked on ${names}: the run did not finish.`,
  'inside-host': (names) => `Not checked on ${names}: the traffic stayed inside the host.`,
  tcp: () => 'Not checked: the tcp device has no port counters.',
  covered: (names) => `The counters cover the payload on ${names}.`,
};
const byWeight = Object.keys(sentences) as (keyof typeof sentences)[];

const columns: CounterTable['columns'] = [
  { title: 'Port' },
  { title: 'direction' },
  ...['payload', 'port counted', 'of payload'].map((title) => ({ title, align: 'right' as const })),
  { title: 'counter' },
];

function notesOn(ports: readonly PortCheck[], statuses: typeof byWeight): string[] {
  return statuses.flatMap((status) => {
    // A port is called covered only if it is so in every direction that had payload.
    const has = (port: PortCheck): boolean =>
      directions.some((way) => port[way].status === status) &&
      (status !== 'covered' || directions.every((way) => ['covered', 'idle'].includes(port[way].status)));
    const labels = ports.filter(has).map(({ label }) => label);
    if (labels.length === 0) return [];
    const isAll = labels.length > 2 && labels.length === ports.length;
    return sentences[status](isAll ? `all ${counted(labels.length, 'port')}` : listSome(labels));
  });
}

/** Where traffic crossed the fabric and could not be checked, each cause as a sentence. */
export function whyUnchecked(ports: readonly PortCheck[]): string[] {
  return notesOn(ports, ['no-counters', 'saturated', 'reset', 'cached', 'datagrams-lost']);
}

/** Null if the run moved no payload, or is from a release that did not check. */
export function portCheckSummary(ports: readonly PortCheck[]): CounterTable | null {
  const all = ports.flatMap((port) => directions.map((way) => ({ label: port.label, way, ...port[way] })));
  const byStatus = groupBy(all, ({ status }) => status);
  const notes = notesOn(ports, byWeight);
  if (notes.length === 0) return null;
  const rows = byWeight
    .flatMap((status) => (status === 'tcp' || status === 'inside-host' ? [] : (byStatus.get(status) ?? [])))
    .map(({ label, way, payloadBytes, countedBytes, counters }) => [
      label,
      way,
      formatBytes(payloadBytes),
      shown(countedBytes, formatBytes),
      shown(countedBytes, (bytes) => percent(bytes / payloadBytes)),
      counters.join(' + ') || null,
    ]);
  const reading = 'Both include the warm-up and the drain, and a port counts headers too.';
  return {
    title: 'Payload and port counters',
    columns,
    rows,
    notes: rows.some(([, , , bytes]) => bytes) ? [...notes, reading] : notes,
  };
}
