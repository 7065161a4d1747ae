import type { Draft } from '../../../src-shared/api/experiments.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { call, download, pickFile } from '../../platform/api.ts';
import { draftOf } from '../../state/edit-experiment.ts';
import { experimentDraft, nameOf, useExperiment } from '../../state/experiment-store.ts';
import { chooseSaved, runDraft } from '../../state/set-up-store.ts';
import { confirmed } from '../../ui/dialog.tsx';
import { announce } from '../../ui/toasts.tsx';

/** What is being typed in the form is applied first. What cannot be applied is not passed over. */
const withFinished = (act: (draft: Draft) => Promise<void> | void) => async (): Promise<void> => {
  const draft = await experimentDraft.finished();
  if (draft) await act({ ...draft, name: nameOf(draft) });
};

export async function openFile(): Promise<void> {
  const file = await pickFile({
    title: 'Open a config',
    extensions: ['textpb', 'txtpb', 'textproto', 'pbtxt', 'json', 'txt'],
  });
  if (file) await experimentDraft.replace(draftOf(await call('experiments.readFile', file)));
}

export const saveFile = withFinished(async ({ name, text }) => {
  const fileName = `${name}.${text.trimStart().startsWith('{') ? 'json' : 'textpb'}`;
  const isSaved = await download('app.file', { fileName, content: text, encoding: 'utf8' });
  if (isSaved && useExperiment.getState().draft?.savedAs === null) experimentDraft.change({ keptText: text });
});

export const save = withFinished(async ({ name, text, keptText, savedAs }) => {
  const isOwn = name === savedAs;
  if (!(await call('experiments.save', { name, text, replace: false, over: isOwn ? keptText : text }))) {
    const message = isOwn
      ? `"${name}" has been saved from another tab since you opened it. To keep both, cancel and give this one another name.`
      : `The library already has an experiment named "${name}".`;
    if (!(await confirmed({ title: 'Replace it?', message, action: 'Replace' }))) return;
    await call('experiments.save', { name, text, replace: true });
  }
  experimentDraft.change({ name, keptText: text, savedAs: name });
  chooseSaved({ name, text }, savedAs);
  announce(`Saved "${name}" in the library.`);
});

export async function remove(name: string): Promise<void> {
  if (!(await confirmed({ title: `Delete "${name}"?`, message: 'Its past runs are kept.', action: 'Delete' }))) return;
  await call('experiments.remove', { name });
  // The editor now holds the only copy.
  if (useExperiment.getState().draft?.savedAs === name) experimentDraft.change({ savedAs: null, keptText: '' });
}

export const run = withFinished(({ name, text }) => {
  const error = useExperiment.getState().analysis?.diagnostics.find(isError);
  if (error) experimentDraft.pointAt(error);
  else runDraft({ name, text });
});
