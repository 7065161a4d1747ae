import { type ReactNode, useState } from 'react';
import type { Draft, Library, LibraryEntry } from '../../../src-shared/api/experiments.ts';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted, formatSpan } from '../../../src-shared/common/units.ts';
import { describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { ExperimentOverview } from '../../../src-shared/model/experiment/overview.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { readWholeNs, time as timeNotation } from '../../parts/experiment/notations.ts';
import { Overview } from '../../parts/experiment/overview/overview-panel.tsx';
import { TargetPicker } from '../../parts/hosts/target-picker.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { editExperiment } from '../../state/edit-experiment.ts';
import type { ChosenExperiment } from '../../state/run-request.ts';
import { HANDED, startRun, useSetUp } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { Loaded, Loading } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';

type Offer = ChosenExperiment & Partial<LibraryEntry> & { key: string; shelf: string };

function offersOf({ saved, examples }: Library, draft: Draft | null, handed: ChosenExperiment | null): Offer[] {
  const shelved = (shelf: string, entries: LibraryEntry[]): Offer[] =>
    entries.map((entry, index) => ({ ...entry, shelf, key: `${shelf} ${index} ${entry.name}` }));
  const library = [...shelved('Saved', saved), ...shelved('Examples', examples)];
  const isNew = draft && ![...library, handed].some((other) => other?.text === draft.text);
  return [
    ...(handed ? [{ ...handed, key: HANDED, shelf: 'Chosen' }] : []),
    ...(isNew
      ? [{ name: draft.name.trim() || 'Untitled', text: draft.text, key: 'draft', shelf: 'In the editor' }]
      : []),
    ...library,
  ];
}

function Shelves({ offers, chosen }: { offers: readonly Offer[]; chosen: Offer }): ReactNode {
  return [...groupBy(offers, ({ shelf }) => shelf)].map(([shelf, own]) => (
    <fieldset key={shelf} className="offers">
      <legend className="caption">{shelf}</legend>
      {own.map(({ key, name, description, size }) => (
        <label key={key} title={description}>
          <input
            type="radio"
            name="experiment"
            checked={key === chosen.key}
            onChange={() => useSetUp.setState({ chosenKey: key })}
          />
          <strong className="truncate">{name}</strong>
          <span className="muted">
            {size &&
              `${size.followers ? counted(size.followers, 'follower') : 'Any hosts'}, ${formatSpan(size.plannedNs)}`}
          </span>
          {description && <span className="muted truncate">{description}</span>}
        </label>
      ))}
    </fieldset>
  ));
}

function lasting(overview: ExperimentOverview, experimentNs: number): ExperimentOverview {
  const patterns = overview.patterns.map((pattern) => ({ ...pattern, experimentNs }));
  const plannedNs = Math.max(...patterns.map(({ delayNs, bufferNs }) => delayNs + 2 * bufferNs + experimentNs));
  return { ...overview, patterns, plannedNs };
}

function Preview({ experiment }: { experiment: ChosenExperiment }): ReactNode {
  const [patternIndex, setPatternIndex] = useState(0);
  const timeNs = useSetUp(({ time }) => readWholeNs(time.trim()));
  const edit = (
    <Button variant="quiet" icon="edit" onClick={() => attempt(() => editExperiment(experiment))}>
      Edit
    </Button>
  );
  return (
    <Panel title={experiment.name} actions={edit} className="overview">
      <Loaded query={useQuery('experiments.analyse', { text: experiment.text })}>
        {({ overview, blocks, diagnostics }) =>
          overview ? (
            <Overview
              overview={timeNs ? lasting(overview, timeNs) : overview}
              blocks={blocks}
              chosen={patternIndex}
              onChoose={setPatternIndex}
            />
          ) : (
            <ProblemList
              problems={diagnostics
                .filter(isError)
                .slice(0, 10)
                .map((one) => ({
                  kind: 'input',
                  code: 'bad-input',
                  message: describeDiagnostic(experiment.name, one),
                }))}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}

function Launch({ experiment: { name, text } }: { experiment: ChosenExperiment }): ReactNode {
  const { target, time, tags } = useSetUp();
  const [isStarting, setIsStarting] = useState(false);
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  const timeNs = readWholeNs(time.trim());
  const timeError = time.trim() !== '' && !timeNs ? timeNotation.advice : undefined;
  const isTcp = (target.fabric?.device ?? (target.kind === 'local' ? TCP_DEVICE : '')) === TCP_DEVICE;
  function start(): void {
    if (timeError || isStarting) return;
    setIsStarting(true);
    const words = tags.split(',').flatMap((tag) => tag.trim() || []);
    startRun({ name, text, target, timeNs, tags: words })
      .catch((error: unknown) => setProblems(problemsOf(error)))
      .finally(() => setIsStarting(false));
  }
  return (
    <Panel title="Where and how long">
      <form
        className="stack launch"
        onSubmit={(event) => {
          event.preventDefault();
          start();
        }}
      >
        <TargetPicker value={target} onChange={(next) => useSetUp.setState({ target: next })} />
        <TextField
          label="Measured time"
          placeholder="As in the config"
          hint="Of each pattern, such as 30 s or 5 min."
          error={timeError}
          value={time}
          onChange={(next) => useSetUp.setState({ time: next })}
        />
        <TextField
          label="Tags"
          hint="To find the run by, with commas between them."
          value={tags}
          onChange={(next) => useSetUp.setState({ tags: next })}
        />
        {isTcp && (
          <Notice tone="warning">
            <strong>tcp is not RDMA.</strong> It moves real bytes over sockets, and says nothing of an adapter.
          </Notice>
        )}
        <Button type="submit" variant="primary" icon="play" large aria-disabled={isStarting || timeError !== undefined}>
          {target.kind === 'local' ? 'Run on this computer' : 'Deploy and run'}
        </Button>
        <ProblemList problems={problems} />
      </form>
    </Panel>
  );
}

function Chooser({ library, draft }: { library: Library; draft: Draft | null }): ReactNode {
  const handed = useSetUp((setUp) => setUp.handed);
  const chosenKey = useSetUp((setUp) => setUp.chosenKey);
  const offers = offersOf(library, draft, handed);
  const chosen = offers.find(({ key }) => key === chosenKey) ?? offers[0];
  if (!chosen) return <Notice>There is no experiment to run. Make one on the Experiment screen.</Notice>;
  return (
    <div className="set-up">
      <Panel title="Experiment">
        <ProblemList problems={library.problems} tone="warning" />
        <Shelves offers={offers} chosen={chosen} />
      </Panel>
      <Preview key={chosen.key} experiment={chosen} />
      <Launch experiment={chosen} />
    </div>
  );
}

export function SetUpView(): ReactNode {
  const library = useQuery('experiments.library');
  // A draft that cannot be read is the Experiment screen's to report.
  const draft = useQuery('experiments.draft');
  const awaitsDraft = draft.value === undefined && draft.problems.length === 0;
  return (
    <Screen title="Run" flush>
      <Loaded query={library}>
        {(value) => (awaitsDraft ? <Loading /> : <Chooser library={value} draft={draft.value ?? null} />)}
      </Loaded>
    </Screen>
  );
}
