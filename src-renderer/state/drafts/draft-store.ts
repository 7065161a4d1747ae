// The text is the one truth. Main reads it for the form, and a form's edit comes back as new text.
import { create } from 'zustand';
import type { TextDraft } from '../../../src-shared/api/drafts.ts';
import {
  type ConfigEdit,
  type FieldPath,
  isError,
  type TextChange,
} from '../../../src-shared/model/experiment/diagnostic.ts';
import { problemsOf } from '../../../src-shared/model/problem.ts';
import { useConnection } from '../../platform/connection.ts';
import { confirmed } from '../../ui/dialog.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { keepOverReload } from '../kept.ts';
import { afterEdits, afterSwitch, type LeftChoice, requestFor } from './left-choices.ts';
import { type DraftState, type DraftStore, isEdited, type Reading, type Typed, valueAt } from './model.ts';

interface DraftCalls<Draft, Analysis> {
  analyse(request: { text: string }): Promise<Analysis>;
  edit(request: TextChange & { text: string }): Promise<{ text: string; analysis: Analysis }>;
  draft(): Promise<Draft | null>;
  keepDraft(request: Draft & { replaces: string | null }): Promise<unknown>;
  unsavedDrafts(): Promise<Draft[]>;
  forgetDraft(request: { text: string }): Promise<unknown>;
}

const MOST_UNDONE = 30;
const unread = { analysis: null, readable: null, sound: null, checked: null, typed: {} };

export function createDraftStore<Draft extends TextDraft, Analysis extends Reading>(
  name: string,
  main: DraftCalls<Draft, Analysis>,
): DraftStore<Draft, Analysis> {
  type State = DraftState<Draft, Analysis>;
  const state = create<State>(() => ({ draft: null, opened: 0, draftProblems: [], others: [], ...unread }));
  const { getState, setState } = state;
  const editor: { snapshot?: () => unknown } = {};
  let queue: Promise<unknown> = Promise.resolve();
  let left: LeftChoice[] = [];
  /** `left` as it was with each recent text, because Undo can bring an item back and so renumber a list. */
  let leftWith: [text: string, left: LeftChoice[]][] = [];
  let kept: Draft | null = null;
  /** The text of this tab's that main has, and may overwrite. */
  let replaces: string | null = null;
  let looksForOthers = true;

  /** One job at a time, each seeing the text as the last one left it. */
  function inTurn<Result>(job: () => Promise<Result>): Promise<Result> {
    const done = queue.then(job);
    queue = done.catch(() => {});
    return done;
  }

  function show(text: string, analysis: Analysis): void {
    const { values, diagnostics } = analysis;
    const before = getState().readable?.values;
    // A refused value is given up once its field has been changed in another way.
    const stands = ({ path, outcome, isFinished }: Typed): boolean =>
      !(isFinished && typeof outcome === 'string' && before && values) ||
      JSON.stringify(valueAt(before, path)) === JSON.stringify(valueAt(values, path));
    setState(({ typed }) => ({
      analysis: { ...analysis, text },
      typed: Object.fromEntries(Object.entries(typed).filter(([, one]) => stands(one))),
      ...(values && { readable: analysis }),
      ...(values && !diagnostics?.some(isError) && { sound: analysis }),
      ...(diagnostics && { checked: { text, diagnostics } }),
    }));
  }

  async function analyse(): Promise<void> {
    const { draft, analysis, opened } = getState();
    if (!draft || analysis?.text === draft.text) return;
    const fresh = await main.analyse({ text: draft.text });
    if (getState().opened === opened) show(draft.text, fresh);
  }

  async function keep(): Promise<void> {
    const { draft } = getState();
    if (!draft || draft === kept) return;
    await main.keepDraft({ ...draft, replaces });
    [kept, replaces] = [draft, draft.text];
    if (getState().draftProblems.length > 0) setState({ draftProblems: [] });
    if (!looksForOthers) return;
    looksForOthers = false;
    setState({ others: (await main.unsavedDrafts()).filter(({ text }) => text !== draft.text) });
  }

  /** However many changes pile up behind one trip to main, the next trip serves them all. */
  function catchUp(): void {
    inTurn(() => analyse().then(keep)).catch((error: unknown) => setState({ draftProblems: problemsOf(error) }));
  }

  function change(changes: Partial<Draft>): void {
    setState(({ draft }) => ({ draft: draft && { ...draft, ...changes } }));
    catchUp();
  }

  function setText(text: string): void {
    left = leftWith.findLast(([earlier]) => earlier === text)?.[1] ?? left;
    change({ text } as Partial<Draft>);
  }

  function open(draft: Draft): void {
    [left, leftWith, editor.snapshot, looksForOthers] = [[], [], undefined, true];
    setState(({ opened }) => ({ draft, opened: opened + 1, ...unread }));
    catchUp();
  }

  function rewrite(
    requestOf: (text: string) => TextChange & { text: string },
    leftAfter: (before: string, after: string) => LeftChoice[],
  ): Promise<void> {
    const { opened } = getState();
    return inTurn(async () => {
      // If the user types while main is at work, the edits are made again, on the newer text.
      while (getState().opened === opened) {
        const before = getState().draft?.text ?? '';
        const { text, analysis } = await main.edit(requestOf(before));
        if (getState().draft?.text !== before || getState().opened !== opened) continue;
        leftWith = [...leftWith.slice(-2 * MOST_UNDONE), [before, left], [text, leftAfter(before, text)]];
        show(text, analysis);
        return setText(text);
      }
    });
  }

  const edit = (edits: ConfigEdit[], duplicate?: FieldPath): Promise<void> =>
    rewrite(
      (text) => ({ text, edits, duplicate }),
      () => afterEdits(left, edits),
    );

  function type(control: string, typing?: Typed): void {
    const { [control]: _old, ...rest } = getState().typed;
    setState({ typed: typing ? { ...rest, [control]: typing } : rest });
  }

  async function commit(control: string): Promise<void> {
    const typing = getState().typed[control];
    if (!typing || typing.isFinished) return;
    const finished = { ...typing, isFinished: true };
    const replaceWith = (next?: Typed): unknown => getState().typed[control] === finished && type(control, next);
    type(control, finished);
    if (typeof typing.outcome === 'string') return;
    try {
      await edit(typing.outcome);
      replaceWith();
    } catch (error) {
      replaceWith(typing);
      throw error;
    }
  }

  const commitAll = (): Promise<unknown> => Promise.all(Object.keys(getState().typed).map(commit));

  async function finished(): Promise<Draft | null> {
    await commitAll();
    await inTurn(analyse);
    for (const [control, { text, label, outcome }] of Object.entries(getState().typed)) {
      if (typeof outcome !== 'string') continue;
      const message = `"${text}" cannot be used for ${label}. ${outcome}`;
      if (!(await confirmed({ title: 'Go on without this value?', message, action: 'Drop it', refusal: 'Mend it' })))
        return null;
      type(control);
    }
    return getState().draft;
  }

  async function replace(next: Draft): Promise<boolean> {
    await queue;
    const message = `"${getState().draft?.name || 'Untitled'}" has changes that are not saved.`;
    const isSafe =
      !isEdited(getState()) || (await confirmed({ title: 'Discard your changes?', message, action: 'Discard' }));
    if (isSafe) open(next);
    return isSafe;
  }

  const restored = keepOverReload(name, () => {
    const { draft, typed } = getState();
    return { needed: { draft, typed, replaces }, spare: { left, editor: editor.snapshot?.() } };
  });
  if (restored?.needed.draft) {
    const { needed, spare } = restored;
    open(restored.needed.draft);
    [replaces, left, editor.snapshot] = [needed.replaces, spare?.left ?? [], () => spare?.editor];
    for (const [control, one] of Object.entries(needed.typed)) type(control, { ...one, isFinished: false });
    attempt(commitAll);
  }

  useConnection.subscribe(({ lost }) => lost || catchUp());
  // Another tab may have been used meanwhile. The draft that a restart opens is that of the tab used last.
  window.addEventListener('focus', () => {
    [kept, looksForOthers] = [null, true];
    catchUp();
  });
  // The desktop shell asks through this too.
  window.addEventListener('beforeunload', (event) => isEdited(getState()) && event.preventDefault());

  return {
    state,
    editor,
    open,
    replace,
    change,
    setText,
    edit,
    type,
    commit,
    finished,
    settled: () => inTurn(analyse),
    pointAt: (diagnostic) => setState({ pointedAt: { ...diagnostic } }),
    choose: (choice) =>
      rewrite(
        (text) => requestFor(left, choice, text),
        (before, after) => afterSwitch(left, choice, before, after),
      ),
    async load() {
      const draft = getState().draft ? null : await main.draft();
      if (!draft || getState().draft) return;
      replaces = draft.text;
      open(draft);
    },
    takeOver(index) {
      const other = getState().others[index];
      if (!other) return;
      setState({ others: [] });
      void inTurn(async () => {
        replaces = null;
        open(other);
      });
    },
    async forget(index) {
      const { others } = getState();
      const other = others[index];
      if (!other) return;
      const message = `The unsaved changes to "${other.name || 'Untitled'}" are lost, unless a tab still has them.`;
      if (!(await confirmed({ title: 'Discard them?', message, action: 'Discard' }))) return;
      await main.forgetDraft({ text: other.text });
      setState({ others: getState().others.filter(({ text }) => text !== other.text) });
    },
  };
}
