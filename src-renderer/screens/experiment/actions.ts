import type { Draft } from '../../../src-shared/api/experiments.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { call, download, pickFile } from '../../platform/api.ts';
import { draftOf, replaceDraft } from '../../state/edit-experiment.ts';
import { changeDraft, settled, useExperiment } from '../../state/experiment-store.ts';
import { requestRun } from '../../state/run-request.ts';
import { confirmed } from '../../ui/dialog.tsx';
import { announce } from '../../ui/toasts.tsx';

/** The draft, with what is being typed in the form applied. What cannot be applied must not be passed over. */
async function finishedDraft(): Promise<Draft> {
  const focused = document.activeElement;
  if (focused instanceof HTMLInputElement) {
    focused.blur();
    focused.focus();
  }
  const { draft } = await settled();
  const unapplied = document.querySelector<HTMLInputElement>('input[data-unapplied=true]');
  unapplied?.focus();
  if (unapplied)
    throw inputError(
      `"${unapplied.value}" cannot be used for ${unapplied.labels?.[0]?.textContent}.`,
      'Mend it, or press Escape there.',
    );
  if (!draft) throw inputError('No experiment is open.');
  return { ...draft, name: draft.name.trim() || 'Untitled' };
}

export async function openFile(): Promise<void> {
  const file = await pickFile({
    title: 'Open a config',
    extensions: ['textpb', 'txtpb', 'textproto', 'pbtxt', 'json', 'txt'],
  });
  if (file) await replaceDraft(draftOf(await call('experiments.readFile', file)));
}

export async function saveFile(): Promise<void> {
  const { name, text } = await finishedDraft();
  const fileName = `${name}.${text.trimStart().startsWith('{') ? 'json' : 'textpb'}`;
  const isSaved = await download('app.file', { fileName, content: text, encoding: 'utf8' });
  if (isSaved && useExperiment.getState().draft?.savedAs === null) changeDraft({ keptText: text });
}

export async function save(): Promise<void> {
  const { name, text, savedAs } = await finishedDraft();
  if (!(await call('experiments.save', { name, text, replace: name === savedAs }))) {
    const message = `The library already has an experiment named "${name}".`;
    if (!(await confirmed({ title: 'Replace it?', message, action: 'Replace' }))) return;
    await call('experiments.save', { name, text, replace: true });
  }
  changeDraft({ name, keptText: text, savedAs: name });
  announce(`Saved "${name}" in the library.`);
}

export async function remove(name: string): Promise<void> {
  if (!(await confirmed({ title: `Delete "${name}"?`, message: 'Its past runs are kept.', action: 'Delete' }))) return;
  await call('experiments.remove', { name });
  // The editor now holds the only copy.
  if (useExperiment.getState().draft?.savedAs === name) changeDraft({ savedAs: null, keptText: '' });
}

export async function run(): Promise<void> {
  const { name, text } = await finishedDraft();
  const error = useExperiment.getState().analysis?.diagnostics.find(isError);
  if (error) useExperiment.setState({ pointedAt: { ...error } });
  else requestRun({ name, text });
}
