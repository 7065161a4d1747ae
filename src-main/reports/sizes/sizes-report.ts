// A size sweep as a CSV table, and as one HTML file.

import { isAbsence } from '../../../src-shared/model/absent-hosts.ts';
import type { SizeRow, SizeSweep } from '../../../src-shared/model/sizes.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import {
  aboutSizes,
  allSizeColumns,
  findingsOfSizes,
  findingTexts,
  namesSlowest,
  notesOfSizes,
  remarkOnSize,
  SLOWEST_TITLE,
  sizeCells,
  sizeChartOf,
  sizeColumnsOf,
  sizeLabel,
  slowestOfSize,
  standingOfSizes,
} from '../../../src-shared/presentation/size-table.ts';
import { judgedStanding } from '../../../src-shared/presentation/standing.ts';
import { type CsvColumns, csvTable } from '../../results/csv.ts';
import { combinationOf } from '../../results/sizes/stored-sizes.ts';
import { absenceColumns, verdictColumns } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';
import { lineChart } from '../html/line-chart.ts';
import type { Content } from '../html/markup.ts';
import { charts, facts, note, notice, page, section, table } from '../html/page.ts';
import { badgeOf, missedNotice, verdictSection } from '../html/verdict.ts';
import { right } from '../run/figure-sections.ts';

const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

export function sizesCsv(sweep: SizeSweep, verdict: Verdict | null): Pieces {
  const { test, sizes, devices } = sweep;
  function verdictAt({ sizeBytes }: SizeRow): Verdict | null {
    const checks = verdict?.checks.filter(({ subject }) => subject === combinationOf(sizeBytes).label) ?? [];
    return verdict && checks.length > 0 ? { ...verdict, checks, met: checks.every(({ met }) => met) } : null;
  }
  const columns: CsvColumns<SizeRow> = {
    size_bytes: ({ sizeBytes }) => sizeBytes,
    outcome: ({ outcome }) => outcome,
    ...Object.fromEntries(allSizeColumns(test).map(({ key }) => [snakeCase(key), (row: SizeRow) => row[key] ?? null])),
    devices: () => devices.join(' ') || null,
    standing: ({ standing }) => standing?.text ?? null,
    detail: ({ standing }) => standing?.detail ?? null,
    ...verdictColumns(verdictAt),
    ...(namesSlowest(sweep) && {
      slowest_adapter: ({ slowestAdapter }: SizeRow) => slowestAdapter ?? null,
      slowest_partner: ({ slowestPartner }: SizeRow) => slowestPartner ?? null,
      apart: ({ apart }: SizeRow) => apart?.join(' ') || null,
    }),
  };
  const absent = [
    ...new Set(
      sizes.flatMap(({ findings }) => findings.filter(isAbsence).flatMap(({ subject }) => subject.host ?? [])),
    ),
  ];
  return csvTable({ ...columns, ...absenceColumns(absent) }, sizes);
}

function chartOf(sweep: SizeSweep): Content {
  const { x, y, ...chart } = sizeChartOf(sweep);
  const { min, max, interval } = x;
  const ticks = Array.from({ length: (max - min) / interval + 1 }, (_, index) => min + index * interval);
  return lineChart({
    ...chart,
    y: { ...y, kind: y.log ? 'log' : undefined },
    x: { ...x, scale: { ticks, shareOf: (power) => (power - min) / (max - min) } },
  });
}

export function sizesReport(sweep: SizeSweep, verdict: Verdict | null): string {
  const [columns, findings] = [sizeColumnsOf(sweep), findingsOfSizes(sweep)];
  const standing = judgedStanding(standingOfSizes(sweep), verdict);
  const slowest = (cell: string): string[] => (namesSlowest(sweep) ? [cell] : []);
  const rows = sweep.sizes.map((row) => {
    const remark = remarkOnSize(row);
    const last = remark ? { text: remark, style: 'yellow' as const } : null;
    return [sizeLabel(row.sizeBytes), ...sizeCells(row, columns), ...slowest(slowestOfSize(row)), last];
  });
  const subtitle = [`Size sweep ${sweep.id}.`, standing.detail].filter(Boolean).join(' ');
  return page({ title: sweep.name, subtitle, badges: [badgeOf(standing)] }, [
    notice('Cause', 'bad', findingTexts(findings, 'fail')),
    missedNotice(verdict),
    charts([chartOf(sweep)]),
    section(
      'Sizes',
      table({ columns: right('Size', ...columns.map(({ title }) => title), ...slowest(SLOWEST_TITLE), ''), rows }),
      notesOfSizes(sweep).map(note),
    ),
    verdictSection(verdict),
    notice('Not tested', 'warning', findingTexts(findings, 'untested')),
    notice('Warnings', 'warning', findingTexts(findings, 'warn')),
    section('About this size sweep', facts(aboutSizes(sweep))),
  ]);
}
