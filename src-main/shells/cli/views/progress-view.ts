// Any study's progress, on standard error: redrawn on a terminal, and elsewhere as a log.

import { createLogUpdate } from 'log-update';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../../src-shared/model/problem-codes.ts';
import type { SeriesPoint } from '../../../../src-shared/model/runs/live-series.ts';
import { StudyProgress } from '../../../studies/progress.ts';
import type { StudyEvent } from '../../../studies/study.ts';
import { isTerminalBehind } from '../unblocked-terminal.ts';
import { mapsOf } from './fabric-view.ts';
import { logLines, pointLog, runPicture } from './progress-lines.ts';
import { stepTable } from './search-view.ts';
import { sizeTable } from './sizes-view.ts';
import { paintFor, printable, textWidthOn } from './terminal-text.ts';

const REDRAW_MS = 200;
const TOLD_AT_ONCE: ReadonlySet<ProblemCode> = new Set([
  'waiting-for-hosts',
  'management-silent',
  'leader-stood-still',
  'logged-in-again',
  'not-logged-in-again',
]);

export interface ProgressView {
  onEvent: (event: StudyEvent) => void;
  /** Prints lines that stay, above the picture. */
  keep: (lines: readonly string[]) => void;
  close: () => void;
}

/** `rowsTo` gets a size sweep's table, a row as each size finishes. */
export function progressView(rowsTo: NodeJS.WriteStream = process.stdout): ProgressView {
  const { stderr, stdin } = process;
  const draw = stderr.isTTY && process.env.TERM !== 'dumb' ? createLogUpdate(stderr, { showCursor: true }) : undefined;
  const paint = paintFor(stderr);
  const progress = new StudyProgress();
  let point: SeriesPoint | undefined;
  let linesOf = pointLog();
  const newRowsOf = sizeTable(paintFor(rowsTo), textWidthOn(rowsTo));
  const newStepsOf = stepTable(paintFor(rowsTo), textWidthOn(rowsTo));
  let hasRows = false;

  function picture(): string[] {
    const { run, isRunOpen, phase, check, step } = progress;
    if (run && isRunOpen) return runPicture(run.picture(), phase, point, paint);
    if (progress.acceptance && step) return [printable(`Check ${step.done + 1} of ${step.total}, ${step.activity}`)];
    if (!check || !step) return [];
    const map = mapsOf(check.record, ['bandwidth'], paint).flat();
    return [...(map.length < stderr.rows - 2 ? map : []), printable(step.activity)];
  }

  const timer =
    draw &&
    setInterval(() => {
      // A terminal that is stopped gets no backlog of pictures.
      if (isTerminalBehind()) return;
      const lines = picture();
      // Redrawing would wipe out a question, such as whether to trust a host's key.
      if (stdin.readableFlowing) draw.done();
      else if (lines.length > 0) draw(lines.join('\n'));
    }, REDRAW_MS).unref();

  function keep(lines: readonly string[]): void {
    if (lines.length > 0) draw?.clear();
    for (const line of lines) stderr.write(`${printable(line)}\n`);
  }

  return {
    onEvent(event) {
      if (!progress.add(event)) return;
      const { run, isRunOpen } = progress;
      const check = progress.check ?? progress.acceptance;
      const points = run?.takePoints() ?? [];
      point = points.at(-1) ?? point;
      if (event.type === 'run-started') [point, linesOf] = [undefined, pointLog()];
      const rows =
        event.type === 'step' && (event.sweep ? newRowsOf(event.sweep) : event.search && newStepsOf(event.search));
      if (rows) {
        if (rows.length > 0) draw?.clear();
        for (const row of rows) rowsTo.write(`${row}\n`);
        hasRows ||= rows.length > 0;
      } else if (event.type === 'step' && !(draw && check)) keep([event.step.activity]);
      if (event.type !== 'run') return;
      // The log of a size sweep or a search is its table, which only the reason for a wait may break into.
      const seconds = progress.holdsItsRuns ? [] : points;
      const isLogged = !hasRows || (event.event.type === 'warning' && TOLD_AT_ONCE.has(event.event.warning.code));
      if (run && isRunOpen) keep(draw || !isLogged ? [] : [...logLines(event.event, run), ...seconds.flatMap(linesOf)]);
      // A check lists its warnings at its end, but what explains a wait must be told at once.
      else if (event.event.type === 'warning' && (!check || TOLD_AT_ONCE.has(event.event.warning.code)))
        keep([`warning: ${describeProblem(event.event.warning)}`]);
    },
    keep,
    close() {
      clearInterval(timer);
      draw?.clear();
    },
  };
}
