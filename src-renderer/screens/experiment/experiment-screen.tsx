import './experiment.css';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { ExperimentAction } from '../../../src-shared/api/app.ts';
import type { Draft } from '../../../src-shared/api/experiments.ts';
import { MAX_NAME_LENGTH } from '../../../src-shared/api/limits.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { OverviewPanel } from '../../parts/experiment/overview/overview-panel.tsx';
import { configFields } from '../../parts/experiment/schema.ts';
import { DraftNotices } from '../../parts/form/form-panel.tsx';
import { TextPanel } from '../../parts/form/text-panel.tsx';
import { Edited, type EditedText } from '../../parts/form/values.ts';
import { call, subscribe } from '../../platform/api.ts';
import { isEdited } from '../../state/drafts/model.ts';
import { draftOf } from '../../state/edit-experiment.ts';
import { experimentDraft, useExperiment } from '../../state/experiment-store.ts';
import { setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Screen } from '../../ui/layout.tsx';
import { Badge } from '../../ui/notice.tsx';
import { ErrorState, Loading } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { openFile, run, save, saveFile } from './actions.ts';
import { ConfigForm } from './form/config-form.tsx';
import { LibraryDialog } from './library-dialog.tsx';

type Action = ExperimentAction | 'run';

const shortcuts: Record<string, Action> = { o: 'open', s: 'save', 'shift+s': 'saveFile', enter: 'run' };
const modifier = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl+';

const edited: EditedText = {
  store: experimentDraft,
  kind: {
    label: 'Config text',
    placeholder: 'Type a config, or pick a template from the library. Ctrl+Space completes.',
    fields: configFields,
  },
};

async function resume(): Promise<void> {
  // A draft that cannot be read is left alone, and the first attempt to replace it tells the user why.
  await experimentDraft.load().catch((error: unknown) => {
    if (problemsOf(error)[0].kind !== 'input') throw error;
  });
  if (useExperiment.getState().draft) return;
  const [example = { name: 'Untitled', text: '' }] = (await call('experiments.library')).examples;
  experimentDraft.open(draftOf(example));
}

/** Another tab may save over the draft, or delete it. A cached library would lag behind this tab's own save. */
function useIsOverwritten({ savedAs, keptText }: Draft): boolean {
  const [isOverwritten, setIsOverwritten] = useState(false);
  useEffect(() => {
    if (savedAs === null) return;
    let latest = 0;
    async function compare(): Promise<void> {
      const turn = ++latest;
      // A library that cannot be read is the Library dialog's to report.
      const library = await call('experiments.library').catch(() => null);
      if (!library || turn !== latest) return;
      const entries = library.saved.filter(({ name }) => name === savedAs);
      setIsOverwritten(!entries.some(({ text }) => text === keptText));
      // The editor now holds the only copy.
      if (entries.length === 0) experimentDraft.change({ savedAs: null, keptText: '' });
    }
    const check = (): void => void compare();
    check();
    const unsubscribe = subscribe('experiments.libraryChanged', check);
    window.addEventListener('focus', check);
    return () => {
      latest++;
      setIsOverwritten(false);
      unsubscribe();
      window.removeEventListener('focus', check);
    };
  }, [savedAs, keptText]);
  return isOverwritten;
}

function SaveState({ draft }: { draft: Draft }): ReactNode {
  const isOverwritten = useIsOverwritten(draft);
  if (useExperiment(isEdited)) return <Badge tone="info">Edited</Badge>;
  return draft.savedAs === draft.name && !isOverwritten ? (
    <Badge tone="good" icon="check">
      Saved
    </Badge>
  ) : (
    <Badge>Not saved</Badge>
  );
}

function Workbench({ draft }: { draft: Draft }): ReactNode {
  const opened = useExperiment((state) => state.opened);
  const hasErrors = useExperiment((state) => state.analysis?.diagnostics.some(isError));
  const asked = useRoute((route) => route.query.action);
  const [showsLibrary, setShowsLibrary] = useState(false);

  const perform = useEffectEvent((action: string) => {
    const actions: Record<Action, () => Promise<void>> = {
      new: async () => setShowsLibrary(true),
      open: openFile,
      save,
      saveFile,
      run,
    };
    if (Object.hasOwn(actions, action) && !document.querySelector('dialog[open]')) attempt(actions[action as Action]);
  });
  useEffect(() => {
    if (!asked) return;
    setQuery({ action: undefined });
    perform(asked);
  }, [asked]);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
      const action = shortcuts[`${event.shiftKey ? 'shift+' : ''}${event.key.toLowerCase()}`];
      if (!action) return;
      event.preventDefault();
      event.stopPropagation();
      perform(action);
    };
    window.addEventListener('keydown', onKeyDown, { capture: true });
    return () => window.removeEventListener('keydown', onKeyDown, { capture: true });
  }, []);

  const detail = (
    <>
      <div className="experiment-name">
        <TextField
          label="Name"
          hideLabel
          placeholder="Untitled"
          maxLength={MAX_NAME_LENGTH}
          value={draft.name}
          onChange={(name) => experimentDraft.change({ name })}
        />
      </div>
      <SaveState draft={draft} />
    </>
  );
  const actions = (
    <>
      <Button icon="list" title="Saved experiments and templates" onClick={() => setShowsLibrary(true)}>
        Library
      </Button>
      <Button icon="save" title={`Save in the library (${modifier}S)`} onClick={() => attempt(save)}>
        Save
      </Button>
      <Button variant="quiet" icon="open" title={`${modifier}O`} onClick={() => attempt(openFile)}>
        Open file
      </Button>
      <Button variant="quiet" icon="download" title={`${modifier}Shift+S`} onClick={() => attempt(saveFile)}>
        Save as file
      </Button>
      <Button
        variant="primary"
        icon="play"
        title={hasErrors ? 'Mend the errors first' : `${modifier}Enter`}
        aria-disabled={hasErrors}
        onClick={() => attempt(run)}
      >
        Run
      </Button>
    </>
  );
  return (
    <Screen title="Experiment" detail={detail} actions={actions} flush>
      <Edited value={edited}>
        <DraftNotices />
        <div className="experiment" key={opened}>
          <ConfigForm />
          <TextPanel />
          <OverviewPanel />
        </div>
      </Edited>
      {showsLibrary && <LibraryDialog onClose={() => setShowsLibrary(false)} />}
    </Screen>
  );
}

export default function ExperimentScreen(): ReactNode {
  const draft = useExperiment((state) => state.draft);
  const [problems, setProblems] = useState<readonly Problem[] | null>(null);
  const needsDraft = !draft && !problems;
  useEffect(() => {
    if (needsDraft) resume().catch((error: unknown) => setProblems(problemsOf(error)));
  }, [needsDraft]);
  if (draft) return <Workbench draft={draft} />;
  return (
    <Screen title="Experiment">
      {problems ? <ErrorState problems={problems} onRetry={() => setProblems(null)} /> : <Loading />}
    </Screen>
  );
}
