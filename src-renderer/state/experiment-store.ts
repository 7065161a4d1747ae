// The text is the one truth. Main reads it for the form and the picture, and a form edit comes back as new text.
import { create } from 'zustand';
import type { Analysis, Draft } from '../../src-shared/api/experiments.ts';
import type { ConfigEdit, Diagnostic } from '../../src-shared/model/experiment/diagnostic.ts';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { call } from '../platform/api.ts';
import { useConnection } from '../platform/connection.ts';

interface ExperimentState {
  draft: Draft | null;
  /** Counts the experiments opened. Each gets a fresh editor, with its own undo history. */
  opened: number;
  /** It lags the draft while the user types, and so says which text it is of. */
  analysis: (Analysis & { text: string }) | null;
  /** The last values that could be read, so that the form stays in place over a typing mistake. */
  values: Experiment | null;
  patternLabels: Analysis['patternLabels'];
  /** Likewise the last analysis without errors, for the picture. */
  sound: Analysis | null;
  patternIndex: number;
  /** Each new object here takes the editor's cursor to that problem. */
  pointedAt?: Diagnostic;
  /** Why the draft would not survive a restart. */
  draftProblems: readonly Problem[];
}

const unread = { analysis: null, values: null, patternLabels: [], sound: null, patternIndex: 0 };

export const useExperiment = create<ExperimentState>(() => ({ draft: null, opened: 0, draftProblems: [], ...unread }));
const { getState, setState } = useExperiment;

let queue: Promise<unknown> = Promise.resolve();
let keptDraft: Draft | null = null;

/** One job at a time, each seeing the text as the last one left it. */
function inTurn<Result>(job: () => Promise<Result>): Promise<Result> {
  const done = queue.then(job);
  queue = done.catch(() => {});
  return done;
}

function analysed(text: string, analysis: Analysis): Partial<ExperimentState> {
  const { values, sound, patternIndex } = getState();
  const patternCount = (analysis.values ?? values)?.trafficPatterns.length ?? 0;
  return {
    analysis: { ...analysis, text },
    ...(analysis.values && { values: analysis.values, patternLabels: analysis.patternLabels }),
    sound: analysis.overview ? analysis : sound,
    patternIndex: Math.max(0, Math.min(patternIndex, patternCount - 1)),
  };
}

async function analyseDraft(): Promise<void> {
  const { draft, analysis, opened } = getState();
  if (!draft || analysis?.text === draft.text) return;
  const fresh = await call('experiments.analyse', { text: draft.text });
  if (getState().opened === opened) setState(analysed(draft.text, fresh));
}

/** However many changes pile up behind one trip to main, the next trip serves them all. */
function catchUp(): void {
  inTurn(async () => {
    await analyseDraft();
    const { draft } = getState();
    if (!draft || draft === keptDraft) return;
    await call('experiments.keepDraft', draft);
    keptDraft = draft;
    if (getState().draftProblems.length > 0) setState({ draftProblems: [] });
  }).catch((error: unknown) => setState({ draftProblems: problemsOf(error) }));
}

useConnection.subscribe(({ lost }) => lost || catchUp());
window.addEventListener('beforeunload', (event) => {
  const { draft, draftProblems } = getState();
  if (draftProblems.length > 0 && draft?.text !== draft?.keptText) event.preventDefault();
});

export function changeDraft(changes: Partial<Draft>): void {
  setState(({ draft }) => ({ draft: draft && { ...draft, ...changes } }));
  catchUp();
}

export function openDraft(draft: Draft): void {
  setState(({ opened }) => ({ draft, opened: opened + 1, ...unread }));
  catchUp();
}

export function editDraft(edits: ConfigEdit[]): Promise<void> {
  const { opened } = getState();
  return inTurn(async () => {
    // If the user types while main is at work, the edits are made again, on the newer text.
    while (getState().opened === opened) {
      const before = getState().draft?.text ?? '';
      const { text, analysis } = await call('experiments.edit', { text: before, edits });
      if (getState().draft?.text !== before) continue;
      setState(analysed(text, analysis));
      return changeDraft({ text });
    }
  });
}

/** The state once every edit made so far is in the text, and the text has been read. */
export function settled(): Promise<ExperimentState> {
  return inTurn(analyseDraft).then(getState);
}
