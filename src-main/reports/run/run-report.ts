// One run as one page, to send to a colleague.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../../../src-shared/common/units.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { RunRecord, Totals } from '../../../src-shared/model/runs/record.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { collectiveHeadline } from '../../../src-shared/presentation/collective-facts.ts';
import { latenciesOfRun, MOST_HEADLINED, timingLabel } from '../../../src-shared/presentation/latencies.ts';
import { aboutRun, type Fact, legend, percent, shown } from '../../../src-shared/presentation/run-facts.ts';
import { warningTexts } from '../../../src-shared/presentation/run-labels.ts';
import { standingOfRun, tones } from '../../../src-shared/presentation/standing.ts';
import { differencesAmong } from '../../hosts/diagnosis/differences.ts';
import { describeDifferences, inventoryTables } from '../../hosts/diagnosis/digest.ts';
import { flowsOf } from '../../results/figures/queue-pairs.ts';
import { type StoredRun, seriesOf } from '../../results/history/stored-run.ts';
import { probeChartsOf } from '../../results/probes/stored-charts.ts';
import { paced } from '../../storage/pace.ts';
import { type Content, html } from '../html/markup.ts';
import {
  charts,
  facts,
  type Heading,
  note,
  notice,
  page,
  preformatted,
  type Stat,
  section,
  stats,
  table,
} from '../html/page.ts';
import { badgeOf, missedNotice, verdictSection } from '../html/verdict.ts';
import { figureSections } from './figure-sections.ts';
import { flowMaps, percentileChart, seriesCharts, slowestFlows } from './run-charts.ts';
import { counterSections, probeFigures } from './run-probes.ts';

const ROOM = { patterns: 16, followers: 1024, adapters: 4096 };
const MOST_INVENTORY_ROWS = 100;

function headingOf(record: RunRecord, verdict: Verdict | null): Heading {
  const { id, name, rdma } = record;
  return {
    title: name || id,
    subtitle: `Run ${id}`,
    badges: [
      badgeOf(standingOfRun(record, verdict)),
      ...(rdma === false ? [{ text: 'tcp: not RDMA', tone: 'warning' } as const] : []),
    ],
  };
}

/** Unlike latencies share no figure, so with several each gets its own p99. */
function latencyStats(record: RunRecord): Stat[] {
  const latencies = latenciesOfRun(record);
  return latencies.slice(0, MOST_HEADLINED).flatMap(({ p50Ns, p99Ns, p999Ns, ...timing }) =>
    Object.entries(latencies.length > 1 ? { p99: p99Ns } : { p50: p50Ns, p99: p99Ns, 'p99.9': p999Ns }).map(
      ([name, ns]) => ({
        label: `Latency ${name}`,
        value: shown(ns, formatNs),
        note: ns === null ? 'not in the report' : timingLabel(timing),
      }),
    ),
  );
}

function headline(record: RunRecord, totals: Totals): Content {
  const ofCollective = collectiveHeadline(record);
  if (ofCollective) return stats(ofCollective);
  const { gbps, opsPerSecond, operations, windowNs, worstSecond, windowsCoincide, partial } = totals;
  const share = gbps && worstSecond ? `${percent(worstSecond.gbps / gbps)} of the mean` : null;
  const against = windowsCoincide ? share : 'while all windows were open';
  return stats([
    {
      label: partial ? 'Throughput (partial)' : 'Throughput',
      value: shown(gbps, formatGbps),
      note: shown(windowNs, (ns) => `mean over ${formatNs(ns)}${windowsCoincide ? '' : ' of differing windows'}`),
    },
    {
      label: 'Worst second',
      value: shown(worstSecond?.gbps, formatGbps),
      note: worstSecond ? against : 'no whole second to judge',
    },
    {
      label: 'Operations',
      value: shown(opsPerSecond, formatOpsPerSecond),
      note: shown(operations, (count) => `${formatCount(count)} in all`),
    },
    ...latencyStats(record),
  ]);
}

/** The reader is at another computer, and perhaps in another time zone. */
function about(record: RunRecord): Fact[] {
  const { leader, startedAt, endedAt, verbslabVersion } = record;
  const utc = (iso: string | null): string | null => iso && `${iso.slice(0, 19).replace('T', ' ')} UTC`;
  const own = {
    Started: utc(startedAt),
    Ended: utc(endedAt),
    Leader: leader && `${leader.hostname}, VerbsLab ${verbslabVersion}`,
    Seed: record.seed?.toString(),
  };
  return [
    ...aboutRun(record)
      .filter(([label]) => !(label in own))
      .map(
        ([label, text]): Fact => [
          label,
          label === 'Followers' ? text.replace('this computer', "the leader's computer") : text,
        ],
      ),
    ...Object.entries(own).flatMap(([label, text]): Fact[] => (text ? [[label, text]] : [])),
  ];
}

function hostsSection(record: RunRecord): Content {
  const followersOn = groupBy(record.followers, ({ host }) => host);
  // A run's file is not checked down to its inventories.
  const hosts = record.hosts.flatMap(({ name: host, inventory }) =>
    inventory && 'adapters' in inventory ? { host, inventory, followers: followersOn.get(host) ?? [] } : [],
  );
  if (hosts.length === 0) return null;
  const differences = describeDifferences(differencesAmong(hosts)).map(
    ({ property, groups }): Fact => [
      property,
      groups
        .slice(0, 8)
        .map(({ value, hosts: on }) => `${value} on ${on}`)
        .join('; ') + (groups.length > 8 ? '; …' : ''),
    ],
  );
  const tables = inventoryTables(hosts, 'Devices used').map(({ title, columns, rows }) => [
    html`<h3>${title}</h3>`,
    table({ columns: columns.map((column) => ({ title: column })), rows }, MOST_INVENTORY_ROWS) ?? note('None.'),
  ]);
  return section(
    'Hosts and devices',
    differences.length > 0 && [html`<h3>Where the hosts differ</h3>`, facts(differences)],
    tables,
  );
}

export async function* runReport(run: StoredRun, verdict: Verdict | null): AsyncGenerator<string> {
  const { record } = run;
  const series = await seriesOf(run);
  const flows = await flowsOf(record, paced(run.queuePairs()));
  const config = await run.configText();
  const notRdma =
    'This run used the tcp device, which moves real bytes over sockets. Its figures say nothing of an RDMA adapter.';
  const reading = legend(record);
  yield page(headingOf(record, verdict), [
    notice('Cause', tones[standingOfRun(record).status], record.problems.map(describeProblem)),
    missedNotice(verdict),
    record.rdma === false && notice('Not RDMA', 'warning', [notRdma]),
    record.cluster ? headline(record, record.cluster) : notice('No figures', 'warning', ['Nothing was measured.']),
    notice('Warnings', 'warning', warningTexts(record)),
    charts([...seriesCharts(record, series), percentileChart(record), ...flowMaps(record, flows)]),
    verdictSection(verdict),
    section('About this run', facts(about(record)), reading.length > 0 && note(reading.join(' '))),
    figureSections(record, ROOM).map((one) =>
      section(
        one.title,
        facts(one.facts),
        one.tables.map((each) => table(each, 2 * ROOM.adapters)),
      ),
    ),
    slowestFlows(record, flows),
    counterSections(record),
    probeFigures(await probeChartsOf(run), series),
    hostsSection(record),
    config !== '' && section('Config, as it ran', preformatted(config)),
  ]);
}
