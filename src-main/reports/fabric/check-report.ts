// A fabric check as one HTML file.

import { counted, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { CheckMember, FabricCheck, Metric } from '../../../src-shared/model/fabric/check.ts';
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
import {
  canMapPaths,
  groupMapOf,
  leadsWithPaths,
  portMapOf,
  portViewsOf,
} from '../../../src-shared/presentation/fabric-overview.ts';
import { shown } from '../../../src-shared/presentation/run-facts.ts';
import { judgedStanding, standingOfCheck } from '../../../src-shared/presentation/standing.ts';
import { headingOfCheck } from '../../results/fabric/stored-check.ts';
import { heatMap } from '../html/heat-map.ts';
import { type Content, html } from '../html/markup.ts';
import { charts, facts, notice, page, section, table } from '../html/page.ts';
import { badgeOf, missedNotice, verdictSection } from '../html/verdict.ts';

const MOST_ROWS = 100;
const portTitles = { alone: 'Ports alone', together: 'Ports together', latency: "Ports' latency" };

function mapFigure(check: FabricCheck, rail: Rail, metric: Metric, suffix: string): Content {
  const title = `${metric === 'bandwidth' ? 'Bandwidth' : 'Latency'}${suffix}`;
  return heatMap(heatMapOf(check.members, rail, metric), { title });
}

function membersTable({ members }: FabricCheck): Content {
  const factNames = ['rate', 'PCIe', 'firmware', 'MTU'];
  const titles = [
    'Port',
    'group',
    'device',
    'address',
    'sends',
    'receives',
    'link allows',
    ...factNames,
    'error counters that moved',
  ];
  const slowerOf = ({ figures }: CheckMember): number => Math.min(figures?.sendGbps ?? 0, figures?.receiveGbps ?? 0);
  const rows = members
    .toSorted((a, b) => slowerOf(a) - slowerOf(b))
    .map(({ alias, group, device, address, figures, ceilingGbps, facts: own, errorCounters }) => [
      alias,
      group ?? null,
      device,
      address,
      ...[figures?.sendGbps, figures?.receiveGbps, ceilingGbps].map((gbps) => shown(gbps ?? null, formatGbps)),
      ...factNames.map((name) => own[name] ?? null),
      errorCounters && (errorCounters.map(describeMoved).join('\n') || 'none'),
    ]);
  return table({ columns: titles.map((title) => ({ title })), rows }, MOST_ROWS);
}

function mapsOf(check: FabricCheck): Content[] {
  const [groups, rails] = [groupMapOf(check), canMapPaths(check) ? railsIn(check) : []];
  const views = leadsWithPaths(check) ? [] : portViewsOf(check);
  return [
    ...views.map((view) => heatMap(portMapOf(check, view), { title: portTitles[view] })),
    ...(groups ? [heatMap(groups, { title: 'Groups under load' })] : []),
    ...(check.quick && views.length > 0 ? [] : rails).flatMap((rail) =>
      (['bandwidth', 'latency'] as const).map((metric) =>
        mapFigure(check, rail, metric, rails.length > 1 ? ` on rail ${rail.number}` : ''),
      ),
    ),
  ];
}

function pathsTable({ members, paths }: FabricCheck): Content {
  const columns = [
    ...['From', 'to', 'state'].map((title) => ({ title })),
    ...['bandwidth', 'half round trip, median', 'p99'].map((title) => ({ title, align: 'right' as const })),
  ];
  const rows = paths
    .toSorted((a, b) => (a.gbps ?? -1) - (b.gbps ?? -1))
    .slice(0, MOST_ROWS)
    .map(({ from, to, state, gbps, latencyNs, latencyP99Ns }) => [
      members[from]?.alias ?? null,
      members[to]?.alias ?? null,
      stateLabels[state],
      shown(gbps, formatGbps),
      shown(latencyNs, formatNs),
      shown(latencyP99Ns, formatNs),
    ]);
  const rest = paths.length > MOST_ROWS && html`<p class="muted">The CSV has all ${counted(paths.length, 'path')}.</p>`;
  return [table({ columns, rows }, MOST_ROWS), rest];
}

export function checkReport(check: FabricCheck, thresholds: Verdict | null): string {
  const { verdict, problems, warnings, members, paths } = check;
  const subtitle = `${headlineOf(check)}${members.length > 0 ? ` Device: ${devicesOf(members)}.` : ''}`;
  const badge = badgeOf(judgedStanding(standingOfCheck(headingOfCheck(check)), thresholds));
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
      charts(mapsOf(check)),
      verdictSection(thresholds),
      section(
        'About this check',
        verdict?.notes.map((text) => html`<p>${text}</p>`),
        facts(aboutCheck(check)),
      ),
      notice('Warnings', 'warning', warnings.map(describeProblem)),
      members.length > 0 && section('Ports, slowest first', membersTable(check)),
      paths.length > 0 && section('Paths, slowest first', pathsTable(check)),
    ],
  );
}
