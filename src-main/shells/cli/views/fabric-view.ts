// A fabric check in the terminal: progress on standard error, and the verdict on standard output.
import { createLogUpdate } from 'log-update';
import type { CheckProgress, FabricCheck, Metric } from '../../../../src-shared/model/fabric/check.ts';
import { railsIn } from '../../../../src-shared/model/fabric/figures.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import {
  aboutCheck,
  type HeatMap,
  headlineOf,
  heatMapOf,
  type Shade,
} from '../../../../src-shared/presentation/fabric-map.ts';
import type { StoredCheck } from '../../../results/fabric-store.ts';
import { type Paint, paintFor, printable, type Style, table, wrap } from './terminal-text.ts';

const MOST_WITH_FIGURES = 12;
const MOST_MAPPED = 100;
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

export const statusStyles = { healthy: 'green', suspects: 'red', inconclusive: 'yellow' } as const;

function mapLines(map: HeatMap, metric: Metric, paint: Paint): string[] {
  const { ids, aliases } = map;
  const rows = ids.map((from) => ids.map((to) => map.cellAt({ from, to })));
  if (ids.length <= MOST_WITH_FIGURES) {
    // Long names would not fit across, so columns are numbered like the rows.
    const isNumbered = aliases.some(({ length }) => length > 7);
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

function mapsOf(check: FabricCheck, metrics: Metric[], paint: Paint): string[][] {
  const rails = railsIn(check);
  return rails.flatMap((rail) =>
    metrics.map((metric) => {
      const lines = rail.paths.length > 0 ? mapLines(heatMapOf(check.members, rail, metric), metric, paint) : [];
      return rails.length > 1 && lines.length > 0 ? [paint('bold', `Rail ${rail.number}`), ...lines] : lines;
    }),
  );
}

export function formatCheck({ check, folder }: StoredCheck, paint: Paint, width: number): string {
  const text = (words: string, lead = '', style?: Style): string[] =>
    wrap(printable(words), width - lead.length).map(
      (line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + paint(style, line),
    );
  const { suspects = [], notes = [], status } = check.verdict ?? {};
  const blocks = [
    [...aboutCheck(check), ['Folder', folder]].map(
      ([label = '', value = '']) => `${paint('dim', label.padEnd(9))}${printable(value)}`,
    ),
    ...mapsOf(check, ['bandwidth', 'latency'], paint),
    check.warnings.flatMap((warning) => text(describeProblem(warning), 'warning: ')),
    notes.flatMap((note) => text(note)),
    [paint(status ? statusStyles[status] : 'bold', printable(headlineOf(check)))],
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
  return `${blocks
    .filter(({ length }) => length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

export interface CheckView {
  show(progress: CheckProgress, check: FabricCheck): void;
  close(): void;
}

/** On a terminal the map fills in. Elsewhere each step gets a line. */
export function checkView(): CheckView {
  const { stderr, stdin } = process;
  const draw = stderr.isTTY && process.env.TERM !== 'dumb' ? createLogUpdate(stderr, { showCursor: true }) : undefined;
  let last = '';
  return {
    show({ activity }, check) {
      // Before there are members, a login may ask a question, which redrawing would wipe out.
      if (draw && check.members.length > 0 && !stdin.readableFlowing) {
        const map = mapsOf(check, ['bandwidth'], paintFor(stderr)).flat();
        draw([...(map.length < stderr.rows - 2 ? map : []), printable(activity)].join('\n'));
      } else if (activity !== last) stderr.write(`${printable(activity)}\n`);
      last = activity;
    },
    close: () => draw?.clear(),
  };
}
