// For what follows every study of this process, whichever command or screen began it.
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import type { RunEvent } from '../leader/run-events.ts';
import type { StudyEvent } from './study.ts';

export interface StudyWatcher {
  onEvent(event: StudyEvent): void;
  /** Also of a measurement that is not kept as a run. What it returns gets the events, and then null. */
  onMeasurement(experiment: Experiment): (event: RunEvent | null) => void;
  onEnd(): void;
}

/** Each is called as a study begins. */
export const studyWatchers = new Set<() => StudyWatcher>();
