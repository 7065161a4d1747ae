// A campaign in the terminal: progress on standard error, and the result on standard output.

import { counted, formatGbps, formatNs, formatOpsPerSecond } from '../../../../src-shared/common/units.ts';
import type { CampaignPoint, CampaignState, StoredCampaign } from '../../../../src-shared/model/campaigns/record.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import type { RunHeading } from '../../../../src-shared/model/runs/history.ts';
import { devicesLabel, measureLabels } from '../../../../src-shared/presentation/run-labels.ts';
import { judgeCampaign } from '../../../findings/judge.ts';
import { readVerdict } from '../../../findings/verdict-file.ts';
import { campaignResults } from '../../../results/campaigns/campaign-results.ts';
import { headingOfCampaign, runFolderOf } from '../../../results/campaigns/store.ts';
import { headingOf } from '../../../results/history/history.ts';
import { readRecord } from '../../../results/history/open-folder.ts';
import type { CampaignEvent } from '../../../studies/sweep/point-runner.ts';
import type { CampaignResult } from '../../../studies/sweep/run-campaign.ts';
import { ExitStatus, exitStatusFor } from '../exit-status.ts';
import { NO_CRITERIA, reportVerdict } from '../options/thresholds.ts';
import { type ProgressView, progressView } from './run-view.ts';
import {
  type Cell,
  type Column,
  paintFor,
  printable,
  printableJson,
  printableLines,
  roomOn,
  type Style,
  table,
} from './terminal-text.ts';

const CAUSES_SHOWN = 10;

export const stateStyles: Partial<Record<CampaignState | CampaignPoint['state'], Style>> = {
  passed: 'green',
  failed: 'red',
  interrupted: 'yellow',
  running: 'cyan',
};

export function say(text: string): void {
  process.stderr.write(`${printableLines(text)}\n`);
}

/** Throughput, rate, median latency and time, each null where the point has none. */
function figuresOf({ commandTimes, state }: CampaignPoint, run: RunHeading | null): (string | null)[] {
  if (state !== 'passed' || !run) return [null, null, null, null];
  const medians = run.latencies.flatMap(({ measure, p50Ns }) =>
    p50Ns === null ? [] : `${formatNs(p50Ns)} (${measureLabels[measure].short})`,
  );
  return [
    run.gbps === null ? null : formatGbps(run.gbps),
    run.opsPerSecond === null ? null : formatOpsPerSecond(run.opsPerSecond),
    medians.join(', ') || null,
    commandTimes.length === 0 ? null : formatNs(Math.max(...commandTimes.map(({ elapsedNs }) => elapsedNs))),
  ];
}

export function campaignProgress({ record }: StoredCampaign): {
  onEvent: (event: CampaignEvent) => void;
  close: () => void;
} {
  let view: ProgressView | undefined;
  const close = (): void => {
    view?.close();
    view = undefined;
  };
  const onEvent = (event: CampaignEvent): void => {
    if (event.type === 'run') {
      if (view) view.onEvent(event.event);
      else if (event.event.type === 'warning') say(describeProblem(event.event.warning));
      return;
    }
    const { point } = event;
    const place = `[${point.number}/${record.points.length}]`;
    if (event.type === 'point-started') {
      say(`${place} ${printable(point.label || record.name)}${record.trials > 1 ? `, trial ${point.trial}` : ''}`);
      if (point.kind === 'experiment') view = progressView(event.plan);
      return;
    }
    close();
    const figures = figuresOf(point, headingOf(event.run, '')).filter((figure) => figure !== null);
    say(`${place} ${event.run.outcome}: ${event.run.cause ?? figures.join('  ')}`);
  };
  return { onEvent, close };
}

async function summaryLines(campaign: StoredCampaign): Promise<string[]> {
  const { folder, record } = campaign;
  const paint = paintFor(process.stdout);
  const begun = record.points.filter(({ runId }) => runId !== null);
  const rows: Cell[][] = [];
  const devices = new Set<string>();
  let warned = 0;
  for (const point of begun.toSorted((a, b) => a.combination - b.combination)) {
    const runFolder = runFolderOf(campaign, point) ?? '';
    const run = await readRecord(runFolder).then(
      (one) => headingOf(one, runFolder),
      () => null,
    );
    for (const device of run?.devices ?? []) devices.add(device);
    if (run?.warningCount) warned++;
    rows.push([
      ...record.parameters.map((parameter) => point.values[parameter]?.text ?? null),
      record.trials > 1 ? String(point.trial) : null,
      { text: point.state, style: stateStyles[point.state] },
      ...figuresOf(point, run),
      point.runId,
    ]);
  }
  const columns: Column[] = [
    ...[...record.parameters, 'trial', 'outcome'].map((title) => ({ title })),
    ...['throughput', 'rate', 'p50 latency', 'command time'].map((title): Column => ({ title, align: 'right' })),
    { title: 'run', spare: 1 },
  ];
  const { pointCount, passedCount, failedCount } = headingOfCampaign(campaign);
  const left = pointCount - passedCount - failedCount;
  const counts = [
    `${passedCount} of ${counted(pointCount, 'point')} passed`,
    failedCount > 0 && `${failedCount} failed`,
    left > 0 && `${left} not run`,
  ];
  const failed = begun.filter(({ state }) => state === 'failed').slice(0, CAUSES_SHOWN);
  const notes = [
    ...failed.map(({ number, label, cause }) => `Point ${number}${label && ` (${label})`}: ${cause}`),
    ...(warned > 0 ? [`${counted(warned, 'run')} had warnings, which \`verbslab show RUN\` gives.`] : []),
    ...(left > 0 && record.state !== 'cancelled' && record.state !== 'waiting'
      ? [`To go on: verbslab queue resume ${record.id} && verbslab queue run`]
      : []),
    ...(record.trials > 1 ? [`For means and intervals: verbslab show ${record.id}`] : []),
    `Campaign ${record.id}, kept in ${folder}`,
  ];
  const where = devices.size > 0 ? `, on ${devicesLabel({ devices: [...devices] })}` : '';
  return [
    ...(rows.length > 0 ? [...table(columns, rows, paint, roomOn(process.stdout)), ''] : []),
    `${printable(record.name)} ${paint(stateStyles[record.state], record.state)}: ${counts.filter(Boolean).join(', ')}${printable(where)}`,
    ...notes.map(printable),
  ];
}

export function jsonOf({ folder, record }: StoredCampaign): object {
  return { folder, ...record };
}

/** Prints a campaign that has stopped running, and returns the exit status that it calls for. */
export async function concludeCampaign(
  result: CampaignResult,
  output: 'summary' | 'json' | 'none',
  junit?: string,
): Promise<number> {
  const verdict = await readVerdict(result.folder);
  if (output === 'json') process.stdout.write(printableJson({ ...jsonOf(result), ...(verdict && { verdict }) }));
  if (output === 'summary') process.stdout.write(`${(await summaryLines(result)).join('\n')}\n`);
  for (const problem of result.problems) say(describeProblem(problem));
  const judged = verdict ?? (junit === undefined ? null : judgeCampaign(await campaignResults(result), NO_CRITERIA));
  const status = judged
    ? await reportVerdict(judged, result.folder, { json: output !== 'summary', junit })
    : ExitStatus.passed;
  if (result.record.state === 'interrupted') return ExitStatus.interrupted;
  return result.record.state === 'failed' ? exitStatusFor(result.problems) || ExitStatus.failed : status;
}
