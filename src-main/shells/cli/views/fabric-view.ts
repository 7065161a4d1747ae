// A fabric check, as lines for people.

import { counted } from '../../../../src-shared/common/units.ts';
import type { FabricCheck, Metric } from '../../../../src-shared/model/fabric/check.ts';
import { railsIn } from '../../../../src-shared/model/fabric/figures.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { aboutCheck, headlineOf, heatMapOf, type Shade } from '../../../../src-shared/presentation/fabric-map.ts';
import {
  groupMapOf,
  leadsWithPaths,
  type PortView,
  portMapOf,
  portViewsOf,
} from '../../../../src-shared/presentation/fabric-overview.ts';
import type { HeatCell, HeatMap } from '../../../../src-shared/presentation/heat-map.ts';
import { judgedStanding, standingOf, standingOfCheck } from '../../../../src-shared/presentation/standing.ts';
import { thresholdsWord } from '../../../../src-shared/presentation/verdict-words.ts';
import type { StoredCheck } from '../../../results/fabric/stored-check.ts';
import { headingOfCheck } from '../../../results/fabric/stored-check.ts';
import { apart, verdictLines } from './judging-view.ts';
import { hanging, type Paint, printable, type Style, statusStyles, table } from './terminal-text.ts';

const MOST_WITH_FIGURES = 12;
const MOST_MAPPED = 100;
const MOST_GROUPS = 16;
const MOST_ODD_HOSTS = 20;
const MOST_SUSPECTS = 30;

/** The marks serve where there is no room for figures, and where there is no colour. */
const shades: Record<Shade, { style: Style | undefined; mark: string }> = {
  usual: { style: undefined, mark: '.' },
  off: { style: 'yellow', mark: '-' },
  poor: { style: 'red', mark: '=' },
  worst: { style: 'red', mark: '#' },
  broken: { style: 'red', mark: 'X' },
  unmeasured: { style: 'dim', mark: ' ' },
};

function mapLines(map: HeatMap<Shade>, metric: Metric, paint: Paint, mostWithFigures = MOST_WITH_FIGURES): string[] {
  const [ids, aliases] = [map.rows.map(({ id }) => id), map.rows.map(({ name }) => name)];
  const rows = ids.map((from) =>
    ids.map((to) => map.cellAt({ from, to }) ?? ({ shade: 'unmeasured', text: '' } as const)),
  );
  if (ids.length <= mostWithFigures) {
    // Long names would not fit across, so columns are numbered like the rows.
    const isNumbered = ids.length > MOST_WITH_FIGURES || aliases.some(({ length }) => length > 7);
    const columns = aliases.map((alias, index) => ({
      title: isNumbered ? String(index + 1) : alias,
      align: 'right' as const,
    }));
    const cells = rows.map((row, index) => [
      `${isNumbered ? `${index + 1} ` : ''}${aliases[index]}`,
      ...row.map(({ text, shade }) => ({ text: text || '-', style: shades[shade].style })),
    ]);
    return [map.caption, ...table([{ title: '' }, ...columns], cells, paint)];
  }
  if (ids.length > MOST_MAPPED || metric === 'latency') return [];
  const names = aliases.map(printable);
  const width = Math.max(...names.map(({ length }) => length));
  return [
    'Bandwidth from each row to each column:  . usual  - under 85% of the upper quartile  = under 70%  # under 50%  X broken',
    ...rows.map(
      (row, index) =>
        `${names[index]?.padEnd(width)} ${row.map(({ shade }) => paint(shades[shade].style, shades[shade].mark)).join('')}`,
    ),
  ];
}

/** On many hosts, only those that stand out. */
function portLines(check: FabricCheck, view: PortView, paint: Paint): string[] {
  const map = portMapOf(check, view);
  const rows = map.rows.map(({ id: from, name }) => ({
    name,
    cells: map.columns.map(({ id: to }) => map.cellAt({ from, to }) as HeatCell<Shade>),
  }));
  const odd = rows.filter(({ cells }) => cells.some(({ shade }) => shade !== 'usual'));
  if (odd.length === 0 && (view === 'together' || rows.length > MOST_WITH_FIGURES)) return [];
  const listed = rows.length > MOST_WITH_FIGURES ? odd.slice(0, MOST_ODD_HOSTS) : rows;
  const columns = map.columns.map(({ name }) => ({ title: name, align: 'right' as const }));
  const cells = listed.map(({ name, cells: own }) => [
    name,
    ...own.map(({ text, shade }) => ({ text: text || '-', style: shades[shade].style })),
  ]);
  const which =
    listed.length < rows.length
      ? `, on ${listed.length < odd.length ? `${listed.length} of ` : ''}the ${counted(odd.length, 'host')} of ${rows.length} with an unusual figure`
      : '';
  return [map.subject + which, ...table([{ title: '' }, ...columns], cells, paint)];
}

export function mapsOf(check: FabricCheck, metrics: Metric[], paint: Paint): string[][] {
  const groups = groupMapOf(check);
  const ofGroups =
    groups && groups.rows.length <= MOST_GROUPS ? [mapLines(groups, 'bandwidth', paint, MOST_GROUPS)] : [];
  if (!leadsWithPaths(check)) {
    const views = portViewsOf(check).filter((view) => view !== 'latency');
    return [...views.map((view) => portLines(check, view, paint)), ...ofGroups];
  }
  const rails = railsIn(check);
  const ofPaths = rails.flatMap((rail) =>
    metrics.map((metric) => {
      const lines = rail.paths.length > 0 ? mapLines(heatMapOf(check.members, rail, metric), metric, paint) : [];
      return rails.length > 1 && lines.length > 0 ? [paint('bold', `Rail ${rail.number}`), ...lines] : lines;
    }),
  );
  return [...ofPaths, ...ofGroups];
}

export function checkLines(
  { check, folder }: StoredCheck,
  thresholds: Verdict | null,
  paint: Paint,
  width: number,
): string[] {
  const text = hanging(paint, width);
  const { suspects = [], notes = [] } = check.verdict ?? {};
  const standing = judgedStanding(standingOfCheck(headingOfCheck(check)), thresholds);
  const missed = thresholdsWord(thresholds) === 'missed' ? ` ${standingOf('passed', thresholds).text}.` : '';
  const blocks = [
    [...aboutCheck(check), ['Folder', folder]].map(
      ([label = '', value = '']) => `${paint('dim', label.padEnd(9))}${printable(value)}`,
    ),
    ...mapsOf(check, ['bandwidth', 'latency'], paint),
    check.warnings.flatMap((warning) => text(describeProblem(warning), 'warning: ')),
    notes.flatMap((note) => text(note)),
    verdictLines(thresholds, paint),
    [paint(statusStyles[standing.status], printable(headlineOf(check) + missed))],
    ...suspects
      .slice(0, MOST_SUSPECTS)
      .map(({ headline, evidence, remedy }, index) => [
        ...text(headline, `${index + 1}. `, 'bold'),
        ...evidence.flatMap((line) => text(line, '   - ')),
        ...text(remedy, '   '),
      ]),
    suspects.length > MOST_SUSPECTS
      ? [`The other ${suspects.length - MOST_SUSPECTS} are in fabric.html and fabric.json.`]
      : [],
  ];
  return apart(blocks);
}
