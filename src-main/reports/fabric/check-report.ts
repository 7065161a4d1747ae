// A fabric check as one HTML file.

import { formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { FabricCheck, Metric } from '../../../src-shared/model/fabric/check.ts';
import { type Rail, railsIn } from '../../../src-shared/model/fabric/figures.ts';
import { describeMoved } from '../../../src-shared/model/probes/counters.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import {
  aboutCheck,
  devicesOf,
  headlineOf,
  heatMapOf,
  stateLabels,
} from '../../../src-shared/presentation/fabric-map.ts';
import { shown } from '../../../src-shared/presentation/run-facts.ts';
import { judgedStanding, standingOfCheck } from '../../../src-shared/presentation/standing.ts';
import { headingOfCheck } from '../../results/fabric/stored-check.ts';
import { heatMap } from '../html/heat-map.ts';
import { type Content, html } from '../html/markup.ts';
import { charts, facts, notice, page, section, table } from '../html/page.ts';
import { badgeOf, missedNotice, verdictSection } from '../html/verdict.ts';

const MOST_PATHS = 100;
function mapFigure(check: FabricCheck, rail: Rail, metric: Metric, suffix: string): Content {
  const title = `${metric === 'bandwidth' ? 'Bandwidth' : 'Latency'}${suffix}`;
  return heatMap(heatMapOf(check.members, rail, metric), { title });
}

function membersTable({ members }: FabricCheck): Content {
  const factNames = ['rate', 'PCIe', 'firmware', 'MTU'];
  const titles = ['Host', 'device', 'address', 'link allows', ...factNames, 'error counters that moved'];
  const rows = members.map(({ alias, device, address, ceilingGbps, facts: own, errorCounters }) => [
    alias,
    device,
    address,
    shown(ceilingGbps, formatGbps),
    ...factNames.map((name) => own[name] ?? null),
    errorCounters && (errorCounters.map(describeMoved).join('\n') || 'none'),
  ]);
  return table({ columns: titles.map((title) => ({ title })), rows });
}

function pathsTable({ members, paths }: FabricCheck): Content {
  const columns = [
    ...['From', 'to', 'state'].map((title) => ({ title })),
    ...['bandwidth', 'half round trip, median', 'p99'].map((title) => ({ title, align: 'right' as const })),
  ];
  const rows = paths
    .toSorted((a, b) => (a.gbps ?? -1) - (b.gbps ?? -1))
    .map(({ from, to, state, gbps, latencyNs, latencyP99Ns }) => [
      members[from]?.alias ?? null,
      members[to]?.alias ?? null,
      stateLabels[state],
      shown(gbps, formatGbps),
      shown(latencyNs, formatNs),
      shown(latencyP99Ns, formatNs),
    ]);
  return table({ columns, rows }, MOST_PATHS);
}

export function checkReport(check: FabricCheck, thresholds: Verdict | null): string {
  const { verdict, problems, warnings, members, paths } = check;
  const rails = railsIn(check);
  const subtitle = `${headlineOf(check)}${members.length > 0 ? ` Device: ${devicesOf(members)}.` : ''}`;
  const badge = badgeOf(judgedStanding(standingOfCheck(headingOfCheck(check)), thresholds));
  const maps = rails.flatMap((rail) =>
    (['bandwidth', 'latency'] as const).map((metric) =>
      mapFigure(check, rail, metric, rails.length > 1 ? ` on rail ${rail.number}` : ''),
    ),
  );
  return page(
    {
      title: check.name ?? `Fabric check of ${check.target}`,
      subtitle,
      badges: [badge],
    },
    [
      notice('Not tested', 'bad', problems.map(describeProblem)),
      verdict?.suspects.map(({ headline, evidence, remedy }) => notice(headline, 'bad', [...evidence, remedy])),
      missedNotice(thresholds),
      charts(maps),
      verdictSection(thresholds),
      section(
        'About this check',
        verdict?.notes.map((text) => html`<p>${text}</p>`),
        facts(aboutCheck(check)),
      ),
      notice('Warnings', 'warning', warnings.map(describeProblem)),
      members.length > 0 && section('Hosts', membersTable(check)),
      paths.length > 0 && section('Paths, slowest first', pathsTable(check)),
    ],
  );
}
