// Folds any study's events, once, into what the terminal and the app show of it.

import type { Problem } from '../../src-shared/model/problem.ts';
import type { Phase } from '../../src-shared/model/runs/state.ts';
import type { RunEvent } from '../leader/run-events.ts';
import { RunProgress } from './run-progress.ts';
import type { RecordPlace, StudyEvent, StudyStep } from './study.ts';

export class StudyProgress {
  record: RecordPlace | undefined;
  step: StudyStep | undefined;
  /** Of a campaign. Undefined between points. */
  pointNumber: number | undefined;
  check: Extract<StudyEvent, { type: 'step' }>['check'];
  acceptance: Extract<StudyEvent, { type: 'step' }>['acceptance'];
  /** The latest, which stays once it has ended. */
  run: RunProgress | undefined;
  isRunOpen = false;
  /** Of the run that is going on. */
  phase: Phase | undefined;
  /** The latest warning of this step, such as a wait for hosts. */
  note: Problem | undefined;

  /** Its runs are inside its record, and not in the history. */
  get holdsItsRuns(): boolean {
    return this.record?.kind === 'sizes' || this.record?.kind === 'search';
  }

  /** Returns whether it is news. */
  add(event: StudyEvent): boolean {
    if (event.type === 'run') return this.addOfRun(event.event);
    if (event.type === 'opened') this.record = event.record;
    if (event.type === 'run-started') [this.run, this.isRunOpen] = [new RunProgress(event.run, event.experiment), true];
    if (event.type === 'run-ended') {
      this.run?.end(event.run);
      [this.isRunOpen, this.phase] = [false, undefined];
    }
    if (event.type !== 'step') return true;
    const isNews = event.step.activity !== this.step?.activity;
    [this.step, this.pointNumber, this.check, this.note] = [event.step, event.pointNumber, event.check, undefined];
    this.acceptance = event.acceptance;
    return isNews;
  }

  private addOfRun(event: RunEvent): boolean {
    if (event.type === 'warning') this.note = event.warning;
    if (!this.run || !this.isRunOpen) return event.type === 'warning';
    if (event.type === 'phase') this.phase = event.phase;
    return event.type !== 'log' && this.run.add(event);
  }
}
