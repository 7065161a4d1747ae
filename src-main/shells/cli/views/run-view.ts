// A run in the terminal: progress on standard error, and the result on standard output.
import { createLogUpdate } from 'log-update';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import type { RunRecord } from '../../../../src-shared/model/runs/record.ts';
import type { Plan } from '../../../experiment/plan.ts';
import type { RunEvent } from '../../../leader/run-events.ts';
import type { RecordedRun } from '../../../results/record/recorded-run.ts';
import { ExitStatus, exitStatusFor } from '../exit-status.ts';
import { RunProgress } from './run-progress.ts';
import { summaryLines } from './run-summary.ts';
import { paintFor, printable, printableJson, printableLines } from './terminal-text.ts';

const REDRAW_MS = 200;

export interface ProgressView {
  onEvent: (event: RunEvent) => void;
  close: () => void;
}

function plainView(progress: RunProgress): ProgressView {
  const onEvent = (event: RunEvent) => {
    for (const line of progress.add(event)) process.stderr.write(`${printable(line)}\n`);
  };
  return { onEvent, close: () => {} };
}

function redrawnView(progress: RunProgress): ProgressView {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const paint = paintFor(process.stderr);
  let timer: NodeJS.Timeout | undefined;
  return {
    onEvent(event) {
      progress.add(event);
      timer ??= setInterval(() => {
        // Redrawing would wipe out a question, such as whether to trust a host's key.
        if (process.stdin.readableFlowing) draw.done();
        else draw(progress.picture(paint).join('\n'));
      }, REDRAW_MS).unref();
    },
    close() {
      clearInterval(timer);
      draw.clear();
    },
  };
}

export function progressView(plan: Plan): ProgressView {
  const progress = new RunProgress(plan);
  return process.stderr.isTTY && process.env.TERM !== 'dumb' ? redrawnView(progress) : plainView(progress);
}

export function printSummary(record: RunRecord, folder: string): void {
  const width = process.stdout.isTTY ? Math.min(process.stdout.columns || 80, 120) : Number.POSITIVE_INFINITY;
  process.stdout.write(`${summaryLines(record, folder, paintFor(process.stdout), width).join('\n')}\n`);
}

function printRecord(record: RunRecord, folder: string): void {
  process.stdout.write(printableJson({ folder, ...record }));
}

/** Prints a run that has just ended, and sets the exit status. */
export function concludeRun({ record, folder }: RecordedRun, { json }: { json?: boolean }): void {
  if (json) printRecord(record, folder);
  else printSummary(record, folder);
  const causeIsOnScreen = !json && process.stdout.isTTY && process.stderr.isTTY;
  for (const problem of causeIsOnScreen ? [] : record.problems) {
    process.stderr.write(`${printableLines(describeProblem(problem))}\n`);
  }
  const faults = record.problems.filter(({ kind }) => kind !== 'interrupted');
  if (record.outcome === 'interrupted') process.exitCode = ExitStatus.interrupted;
  else if (record.outcome !== 'passed') process.exitCode = exitStatusFor(faults) || ExitStatus.failed;
}
