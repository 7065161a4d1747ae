import { z } from 'zod';
import type { Diagnostic } from '../model/experiment/diagnostic.ts';
import type { ExperimentOverview } from '../model/experiment/overview.ts';
import type { Problem } from '../model/problem.ts';
import type { Experiment, TrafficType } from '../wire/generated/messages.ts';
import { call, event, noArgs, pickedFile } from './define.ts';
import { editRequest, replaces, someText, textDraft } from './drafts.ts';
import { MAX_NAME_LENGTH } from './limits.ts';

const name = z.string().trim().min(1).max(MAX_NAME_LENGTH);

export const draft = textDraft.extend({
  /** The name in the library under which `keptText` is, if it is. */
  savedAs: z.string().nullable(),
});
export type Draft = z.infer<typeof draft>;

export interface LibraryEntry {
  name: string;
  text: string;
  description: string;
  /** The config as written. Null if the text could not be read whole. */
  values: Experiment | null;
  /** Null if the config has errors. */
  size: { followers: number; plannedNs: number } | null;
  /** Only for an example: how a campaign or a command names it. */
  path?: string;
  /** Null for an example. */
  savedAtMs: number | null;
}

export interface Library {
  /** The newest first. */
  saved: LibraryEntry[];
  examples: LibraryEntry[];
  /** One for each saved file that could not be read. */
  problems: Problem[];
}

/** Each of the initiators posts to each of the targets but itself. */
export interface FlowBlock {
  initiators: number[];
  targets: number[];
}

export interface Analysis {
  /** The config as written, even if it cannot run. Null if the text could not be read whole. */
  values: Experiment | null;
  /** For each pattern of the values, the id that results will give it, and its kind. */
  patternLabels: { id: number; trafficType: TrafficType }[];
  diagnostics: Diagnostic[];
  /** Null if the config has errors. */
  overview: ExperimentOverview | null;
  /** For each pattern of the overview, its flows in a form that stays small however many there are. */
  blocks: FlowBlock[][];
}

export const experimentsApi = {
  analyse: call(someText).returns<Analysis>(),
  /** Applies a form's edits, and keeps the comments. */
  edit: call(editRequest).returns<{
    text: string;
    analysis: Analysis;
  }>(),
  readFile: call(pickedFile).returns<{ name: string; text: string }>(),
  library: call(noArgs).returns<Library>(),
  libraryChanged: event<null>(),
  /** False, with nothing written, if the name is taken, unless `replace` is set or the saved text is `over`. */
  save: call(
    z.object({ name, text: z.string(), replace: z.boolean(), over: z.string().optional() }),
  ).returns<boolean>(),
  remove: call(z.object({ name })).returns(),
  draft: call(noArgs).returns<Draft | null>(),
  keepDraft: call(draft.extend({ replaces })).returns(),
  /** Every page's, the latest first. */
  unsavedDrafts: call(noArgs).returns<Draft[]>(),
  forgetDraft: call(someText).returns(),
};
