// A campaign that has just run, point by point.

import { counted } from '../../../../src-shared/common/units.ts';
import type { StoredCampaign } from '../../../../src-shared/model/campaigns/record.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { pointFigures, pointFigureTitles } from '../../../../src-shared/presentation/point-figures.ts';
import { devicesLabel } from '../../../../src-shared/presentation/run-labels.ts';
import { standingOf, standingOfCampaign } from '../../../../src-shared/presentation/standing.ts';
import { thresholdsWord } from '../../../../src-shared/presentation/verdict-words.ts';
import { headingOfCampaign, runFolderOf } from '../../../results/campaigns/stored-campaign.ts';
import { readRecord } from '../../../results/history/open-folder.ts';
import { headingOf } from '../../../results/store/history.ts';
import { readVerdict } from '../../../results/store/side-files.ts';
import { apart, printLines, verdictLines } from './judging-view.ts';
import {
  type Cell,
  type Column,
  paintFor,
  printable,
  roomOn,
  standingCell,
  statusStyles,
  table,
} from './terminal-text.ts';

const CAUSES_SHOWN = 10;

export async function printCampaignSummary(campaign: StoredCampaign, verdict: Verdict | null): Promise<void> {
  const { folder, record } = campaign;
  const paint = paintFor(process.stdout);
  const begun = record.points.filter(({ runId }) => runId !== null);
  const rows: Cell[][] = [];
  const devices = new Set<string>();
  let warned = 0;
  for (const point of begun.toSorted((a, b) => a.combination - b.combination)) {
    const runFolder = runFolderOf(campaign, point) ?? '';
    const measured = await readRecord(runFolder).catch(() => null);
    const run = measured && headingOf(measured, runFolder);
    for (const device of run?.devices ?? []) devices.add(device);
    if (run?.warningCount) warned++;
    rows.push([
      ...record.parameters.map((parameter) => point.values[parameter]?.text ?? null),
      record.trials > 1 ? String(point.trial) : null,
      standingCell(
        standingOf(
          point.state === 'pending' ? 'waiting' : point.state,
          await readVerdict(runFolder).catch(() => null),
          run?.doubt,
          run?.straggler,
        ),
      ),
      ...pointFigures(point, measured),
      point.runId,
    ]);
  }
  const columns: Column[] = [
    ...[...record.parameters, 'trial', 'outcome'].map((title) => ({ title })),
    ...pointFigureTitles.map((title): Column => ({ title, align: 'right' })),
    { title: 'run', spare: 1 },
  ];
  const { pointCount, passedCount, failedCount } = headingOfCampaign(campaign);
  const left = pointCount - passedCount - failedCount;
  const standing = standingOfCampaign(record, verdict);
  const counts = [
    `${passedCount} of ${counted(pointCount, 'point')} ${thresholdsWord(verdict) === 'missed' || verdict?.checks.some(({ undecided }) => undecided) || record.doubt || record.straggler ? 'measured' : 'passed'}`,
    failedCount > 0 && `${failedCount} failed`,
    left > 0 && `${left} not run`,
  ];
  const failed = begun.filter(({ state }) => state === 'failed').slice(0, CAUSES_SHOWN);
  const notes = [
    ...failed.map(({ number, label, cause }) => `Point ${number}${label && ` (${label})`}: ${cause}`),
    ...[record.doubt, record.straggler, record.slowPath].flatMap((note) => note ?? []),
    ...(warned > 0 ? [`${counted(warned, 'run')} had warnings, which \`verbslab show RUN\` gives.`] : []),
    ...(left + failedCount > 0 && record.state !== 'cancelled' && record.state !== 'waiting'
      ? [`To ${left > 0 ? 'go on' : 'run the failed points again'}: verbslab resume ${record.id}`]
      : []),
    ...(record.trials > 1 ? [`For means and intervals: verbslab show ${record.id}`] : []),
    `Campaign ${record.id}, kept in ${folder}`,
  ];
  const where = devices.size > 0 ? `, on ${devicesLabel({ devices: [...devices] })}` : '';
  const ending = `${printable(record.name)} ${paint(statusStyles[standing.status], standing.text.toLowerCase())}: ${counts.filter(Boolean).join(', ')}${printable(where)}`;
  printLines(() =>
    apart([
      rows.length > 0 ? table(columns, rows, paint, roomOn(process.stdout)) : [],
      verdictLines(verdict, paint),
      [ending, ...notes.map(printable)],
    ]),
  );
}

export function jsonOf({ folder, record }: StoredCampaign): object {
  return { folder, ...record };
}
