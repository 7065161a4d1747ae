import { type ReactNode, useState } from 'react';
import type { Draft, Library, LibraryEntry } from '../../../src-shared/api/experiments.ts';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted, formatSpan } from '../../../src-shared/common/units.ts';
import { describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { ExperimentOverview } from '../../../src-shared/model/experiment/overview.ts';
import { readWholeNs } from '../../parts/experiment/notations.ts';
import { Overview } from '../../parts/experiment/overview/overview-panel.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { editExperiment } from '../../state/edit-experiment.ts';
import { holds, nameOf, useExperiment } from '../../state/experiment-store.ts';
import type { ChosenExperiment } from '../../state/run-request.ts';
import { DRAFT, HANDED, offerKey, useRunOptions, useSetUp } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { Loaded, Loading } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { LaunchForm, testRequestOf } from './launch-form.tsx';
import { TestPreviewPanel } from './test-preview.tsx';

type Offer = ChosenExperiment & Partial<LibraryEntry> & { key: string; shelf: string };

function offersOf({ saved, examples }: Library, draft: Draft | null, handed: ChosenExperiment | null): Offer[] {
  const shelved = (shelf: string, entries: LibraryEntry[]): Offer[] =>
    entries.map((entry) => ({ ...entry, shelf, key: offerKey(shelf, entry.name) }));
  const library = [...shelved('Saved', saved), ...shelved('Examples', examples)];
  const isNew = draft && ![...library, handed].some((other) => holds(draft, other));
  return [
    ...(handed ? [{ ...handed, key: HANDED, shelf: 'Chosen' }] : []),
    ...(isNew ? [{ name: nameOf(draft), text: draft.text, key: DRAFT, shelf: 'In the editor' }] : []),
    ...library,
  ];
}

function Shelves({ offers, chosen }: { offers: readonly Offer[]; chosen: Offer | undefined }): ReactNode {
  return [...groupBy(offers, ({ shelf }) => shelf)].map(([shelf, own]) => (
    <fieldset key={shelf} className="offers">
      <legend className="caption">{shelf}</legend>
      {own.map(({ key, name, description, size }) => (
        <label key={key} title={description}>
          <input
            type="radio"
            name="experiment"
            checked={key === chosen?.key}
            onChange={() => useSetUp.setState({ test: 'experiment', chosenKey: key })}
          />
          <strong>{name}</strong>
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

function Preview({ experiment }: { experiment: Offer }): ReactNode {
  const [patternIndex, setPatternIndex] = useState(0);
  const timeNs = readWholeNs(useRunOptions(experiment.key).time.trim());
  const { draft, typed } = useExperiment();
  const unused = holds(draft, experiment) ? Object.entries(typed) : [];
  const edit = (
    <Button
      variant="quiet"
      icon="edit"
      onClick={() => attempt(() => editExperiment(experiment, Boolean(experiment.savedAtMs)))}
    >
      Edit
    </Button>
  );
  return (
    <Panel title={experiment.name} actions={edit} className="overview">
      {unused.map(
        ([control, { text, label, outcome }]) =>
          typeof outcome === 'string' && (
            <Notice key={control} tone="warning">
              "{text}" cannot be used for {label}, so this would run without it. {outcome}
            </Notice>
          ),
      )}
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

/** The form stays mounted while the test changes, so the preview is asked for even where it is not shown. */
function Chooser({ library, draft }: { library: Library; draft: Draft | null }): ReactNode {
  const setUp = useSetUp();
  const { handed, chosenKey, test } = setUp;
  const preview = useQuery('sizes.preview', testRequestOf(setUp, test === 'experiment' ? 'bw' : test));
  const offers = offersOf(library, draft, handed);
  // A draft that is on another shelf too is offered only there.
  const asked = offers.find((offer) => (chosenKey === DRAFT ? holds(draft, offer) : offer.key === chosenKey));
  const chosen = test === 'experiment' ? (asked ?? offers[0]) : undefined;
  return (
    <div className="set-up">
      <LaunchForm experiment={chosen} mistakes={test === 'experiment' ? undefined : preview.value?.mistakes} />
      {chosen ? <Preview key={chosen.key} experiment={chosen} /> : <TestPreviewPanel query={preview} />}
      <Panel title="Experiments">
        <ProblemList problems={library.problems} tone="warning" />
        {chosen && chosenKey && !asked && (
          <Notice tone="warning">The experiment that you chose is gone. "{chosen.name}" is chosen in its place.</Notice>
        )}
        <Shelves offers={offers} chosen={chosen} />
      </Panel>
    </div>
  );
}

export function SetUpView(): ReactNode {
  const library = useQuery('experiments.library');
  // A draft that cannot be read is the Experiment screen's to report.
  const draft = useQuery('experiments.draft');
  // What main has kept may be another tab's.
  const own = useExperiment((state) => state.draft);
  const awaitsDraft = draft.value === undefined && draft.problems.length === 0;
  return (
    <Screen title="Run" flush>
      <Loaded query={library}>
        {(value) => (awaitsDraft ? <Loading /> : <Chooser library={value} draft={own ?? draft.value ?? null} />)}
      </Loaded>
    </Screen>
  );
}
