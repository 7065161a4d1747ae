import type { StoreApi, UseBoundStore } from 'zustand';
import type { TextDraft } from '../../../src-shared/api/drafts.ts';
import type { ConfigEdit, Diagnostic, FieldPath, TextChange } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';

/** What main makes of a text. */
export interface Reading {
  /** Null if the text could not be read whole. */
  values: object | null;
  /** Absent where they take longer, and are set as `checked` when they come. */
  diagnostics?: Diagnostic[];
}

/** What is in a form's field, and not in the text. */
export interface Typed {
  path: FieldPath;
  label: string;
  text: string;
  /** What it would change, or why it cannot be used. */
  outcome: ConfigEdit[] | string;
  /** Set once the user has left the field or pressed Enter. */
  isFinished?: boolean;
}

export interface DraftState<Draft = TextDraft, Analysis = Reading> {
  draft: Draft | null;
  /** Counts the texts opened. Each gets a fresh editor, with its own undo history. */
  opened: number;
  /** It lags the draft while the user types, and so says which text it is of. */
  analysis: (Analysis & { text: string }) | null;
  /** The last with values, so that the form stays in place over a typing mistake. */
  readable: Analysis | null;
  /** The last without errors. */
  sound: Analysis | null;
  checked: { text: string; diagnostics: Diagnostic[] } | null;
  /** By control. */
  typed: Record<string, Typed>;
  /** Each new object here takes the editor's cursor to that problem. */
  pointedAt?: Diagnostic;
  /** Why the draft would not survive a restart. */
  draftProblems: readonly Problem[];
  /** What other tabs have not saved. */
  others: Draft[];
}

/** A choice in a form, made in place of another. */
export interface Switch {
  control: string;
  from: string;
  to: string;
  change: TextChange;
  aside?: Aside;
}

/** What a choice does to fields that the control's other choices share, such as the size that an atomic fixes. */
export interface Aside {
  edits: ConfigEdit[];
  /** If this displaces them: what to do on leaving for any choice that does not. `paths` come back as they were. */
  back?: { edits?: ConfigEdit[]; paths?: FieldPath[] };
}

/** What a form and a text editor need of a draft, whichever kind it is. */
export interface EditedDraft {
  state: Pick<StoreApi<DraftState>, 'getState' | 'getInitialState' | 'subscribe'>;
  /** Gives the text editor's state with its undo history, which outlasts the screen and a reload. */
  editor: { snapshot?: () => unknown };
  setText(text: string): void;
  pointAt(diagnostic: Diagnostic): void;
  /** `duplicate` is as in a `TextChange`. */
  edit(edits: ConfigEdit[], duplicate?: FieldPath): Promise<void>;
  /** Going back to an earlier choice brings back what it had. */
  choose(choice: Switch): Promise<void>;
  /** With nothing, takes the typing back. */
  type(control: string, typed?: Typed): void;
  /** Puts what was typed into the text, unless it cannot be used. */
  commit(control: string): Promise<void>;
  /** Resolves once every edit made so far is in the text, and the text has been read. */
  settled(): Promise<unknown>;
  /** Opens one of `others`, and sets this tab's draft aside in its place. */
  takeOver(index: number): void;
  forget(index: number): Promise<void>;
}

export interface DraftStore<Draft extends TextDraft, Analysis extends Reading> extends EditedDraft {
  state: UseBoundStore<StoreApi<DraftState<Draft, Analysis>>>;
  /** Opens the draft that main has kept, unless this tab has one. */
  load(): Promise<void>;
  open(draft: Draft): void;
  /** Asks before it loses changes. False if the user would rather keep them. */
  replace(draft: Draft): Promise<boolean>;
  change(changes: Partial<Draft>): void;
  /** The draft, with what is being typed in it. Null if the user would rather mend a value that cannot be used. */
  finished(): Promise<Draft | null>;
}

export function isEdited({ draft, typed }: DraftState): boolean {
  return draft?.text !== draft?.keptText || Object.keys(typed).length > 0;
}

export function startsWith(path: FieldPath, start: FieldPath): boolean {
  return start.every((step, depth) => String(step) === String(path[depth]));
}

/** A path has the text's names, and values have them in camel case. A map's keys are the same in both. */
export function valueAt(values: unknown, path: FieldPath): unknown {
  return path.reduce((value: unknown, step) => {
    const members = (value ?? {}) as Record<string, unknown>;
    return members[step] ?? members[String(step).replaceAll(/_([a-z])/g, (_, letter: string) => letter.toUpperCase())];
  }, values);
}
