// An acceptance as CSV: a row for each adapter and check.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { type AcceptanceCheck, acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import type {
  Acceptance,
  AcceptanceFinding,
  AcceptedAdapter,
  AcceptedHost,
  AdapterFigures,
} from '../../../src-shared/model/acceptance/record.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { describeCounters, isAbout } from '../../../src-shared/presentation/acceptance/words.ts';
import { type CsvCell, type CsvColumns, csvTable } from '../../results/csv.ts';
import { verdictColumns } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';

/** A host that was not reached has rows with no adapter, and a fault of the fabric has one with no host. */
interface Row {
  host?: AcceptedHost;
  adapter?: AcceptedAdapter;
  check: AcceptanceCheck | undefined;
  status: string;
  note?: string;
  findings: AcceptanceFinding[];
}

function* rowsOf({ hosts, findings, skipped }: Acceptance): Generator<Row> {
  const amiss = findings.filter(({ status }) => status === 'fail' || status === 'untested');
  const byHost = groupBy(amiss, ({ subject }) => subject.host);
  for (const host of hosts) {
    const ofCheck = (check: AcceptanceCheck): AcceptanceFinding[] =>
      (byHost.get(host.host) ?? []).filter((one) => (one.check ?? check) === check);
    for (const adapter of host.adapters) {
      for (const check of acceptanceChecks) {
        const result = adapter.checks[check];
        const own = ofCheck(check).filter((one) => one.status === result.status && isAbout(one, adapter));
        yield { host, adapter, check, ...result, findings: own };
      }
    }
    for (const check of host.adapters.length === 0 ? acceptanceChecks : []) {
      const own = ofCheck(check);
      const fails = own.some((one) => one.status === 'fail' && one.check === check);
      const status = fails ? 'fail' : skipped.includes(check) ? 'skipped' : 'untested';
      yield { host, check, status, note: host.reason, findings: own };
    }
  }
  for (const one of byHost.get(undefined) ?? []) yield { check: one.check, status: one.status, findings: [one] };
}

const told =
  (text: (finding: AcceptanceFinding) => string | null | undefined) =>
  ({ findings }: Row): CsvCell =>
    [...new Set(findings.map(text))].filter(Boolean).join(' | ') || null;

const figure =
  (of: AcceptanceCheck, name: keyof AdapterFigures) =>
  ({ adapter, check }: Row): CsvCell =>
    (check === of ? adapter?.figures[name] : undefined) ?? null;

const columns: CsvColumns<Row> = {
  host: ({ host }) => host?.host ?? null,
  group: ({ host, findings }) => (host ?? findings[0]?.subject)?.group ?? null,
  adapter: ({ adapter }) => adapter?.device ?? null,
  rail: ({ adapter, findings }) => (adapter ?? findings[0]?.subject)?.rail ?? null,
  check: ({ check }) => check ?? null,
  status: ({ status }) => status,
  note: ({ note }) => note ?? null,
  code: told(({ code }) => code),
  finding: told(({ message }) => message),
  expected: told(({ expected }) => expected),
  measured: told(({ measured }) => measured),
  control: told(({ control }) => control),
  counters: told(({ counters }) => describeCounters(counters)),
  command: ({ findings }) => findings.find(({ command }) => command)?.command ?? null,
  send_gbps: figure('bandwidth', 'sendGbps'),
  receive_gbps: figure('bandwidth', 'receiveGbps'),
  send_together_gbps: figure('bandwidth', 'sendTogetherGbps'),
  receive_together_gbps: figure('bandwidth', 'receiveTogetherGbps'),
  gpu_gbps: figure('gpu', 'gpuGbps'),
  half_round_trip_p50_ns: figure('latency', 'latencyNs'),
  ceiling_gbps: ({ adapter }) => adapter?.ceilingGbps ?? null,
  adapter_status: ({ adapter }) => adapter?.status ?? null,
  host_status: ({ host }) => host?.status ?? null,
  model: ({ adapter }) => adapter?.identity.model ?? null,
  guid: ({ adapter }) => adapter?.identity.guid ?? null,
  pci_address: ({ adapter }) => adapter?.identity.pciAddress ?? null,
  firmware: ({ adapter }) => adapter?.identity.firmware ?? null,
  serial_number: ({ adapter }) => adapter?.identity.serialNumber ?? null,
  tested_in: ({ host }) => host?.testedIn ?? null,
  earlier: ({ adapter }) =>
    adapter?.history.map(({ acceptanceId, status }) => `${acceptanceId}: ${status}`).join(' | ') || null,
  replaces_guid: ({ adapter }) => adapter?.replaces?.guid ?? null,
};

export function acceptanceCsv(acceptance: Acceptance, verdict: Verdict | null): Pieces {
  return csvTable({ ...columns, ...verdictColumns(() => verdict) }, rowsOf(acceptance));
}
