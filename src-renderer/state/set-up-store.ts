// The choices for the next study. Every screen that starts one shares its hosts and device.
import type { Draft } from '../../src-shared/api/experiments.ts';
import type { StudyTarget } from '../../src-shared/api/hosts.ts';
import { innerRunOf } from '../../src-shared/api/inner-runs.ts';
import { FILE_PREFIX } from '../../src-shared/api/limits.ts';
import type { OpenedRun, StartRequest } from '../../src-shared/api/runs.ts';
import type { TestRequest } from '../../src-shared/api/sizes.ts';
import { ALL_DEVICES } from '../../src-shared/model/hosts/host-list.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { Criteria } from '../../src-shared/model/verdict.ts';
import { call } from '../platform/api.ts';
import { useQuery } from '../platform/hooks.ts';
import { keptStore } from './kept.ts';
import { rejoin, useLive } from './live-store.ts';
import { navigate } from './router.ts';
import { type ChosenExperiment, requestRun } from './run-request.ts';

export const HANDED = 'handed';
export const DRAFT = 'draft';
const LAST_TARGET = 'last-target';

/** What is laid over one test or experiment, and holds for no other. */
export interface RunOptions {
  time: string;
  tags: string;
  /** Those of the run that is being made again. */
  criteria: Criteria | null;
  /** The fields are as they were typed. */
  search: { isOn: boolean; thresholds: string; patterns: string };
}

const NO_OPTIONS: RunOptions = {
  time: '',
  tags: '',
  criteria: null,
  search: { isOn: false, thresholds: '', patterns: '' },
};

export interface SetUp {
  test: TestRequest['test'] | 'experiment';
  sizes: string;
  shape: TestRequest['shape'];
  memory: NonNullable<TestRequest['memory']>;
  /** From another screen. */
  handed: ChosenExperiment | null;
  /** Which of the experiments on offer. */
  chosenKey: string;
  /** Change it with `chooseTarget`. */
  target: StudyTarget;
  isTargetChosen: boolean;
  /** By the test's name, or the offered experiment's key. */
  options: Record<string, RunOptions | undefined>;
  /** The ended run that the user has left for the set-up. */
  leftRunId: string | null;
}

const lastTarget = JSON.parse(localStorage.getItem(LAST_TARGET) ?? 'null') as StudyTarget | null;

export const useSetUp = keptStore<SetUp>('set-up', {
  test: 'bw',
  sizes: '',
  shape: 'pairs',
  memory: 'host',
  handed: null,
  chosenKey: '',
  target: lastTarget ?? { kind: 'local' },
  isTargetChosen: lastTarget !== null,
  options: {},
  leftRunId: null,
});

/** This computer for null. It has the device, and nothing else of an earlier target. */
export function targetAt(list: string | null, device: string | undefined): Exclude<StudyTarget, { kind: 'record' }> {
  return list === null ? { kind: 'local', fabric: { device } } : { kind: 'list', name: list, fabric: { device } };
}

export function chooseTarget(target: StudyTarget): void {
  useSetUp.setState({ target, isTargetChosen: true });
  if (target.kind === 'record') return;
  // A new tab, or the next start of the app, begins there.
  const place = targetAt(target.kind === 'list' ? target.name : null, target.fabric?.device);
  localStorage.setItem(LAST_TARGET, JSON.stringify(place));
}

/** For a study of a cluster: the chosen target, or until there is one, the first saved list that has hosts. */
export function useClusterTarget(): StudyTarget {
  const { target, isTargetChosen } = useSetUp();
  const first = useQuery('hosts.lists').value?.find(({ hostCount }) => hostCount);
  return isTargetChosen || target.kind !== 'local' || !first ? target : { kind: 'list', name: first.name };
}

export const useRunOptions = (key: string): RunOptions => useSetUp(({ options }) => options[key] ?? NO_OPTIONS);

export function changeRunOptions(key: string, changes: Partial<RunOptions>): void {
  useSetUp.setState(({ options }) => ({
    options: { ...options, [key]: { ...NO_OPTIONS, ...options[key], ...changes } },
  }));
}

export const offerKey = (shelf: string, name: string): string => `${shelf} ${name}`;

/** What has been set for the editor's experiment, on whichever shelf it was chosen. */
function optionsOfDraft({ name, text }: ChosenExperiment): RunOptions {
  const { handed, chosenKey, options } = useSetUp.getState();
  const isHanded = handed?.name === name && handed.text === text;
  const keys = [...(isHanded ? [HANDED] : []), DRAFT, offerKey('Saved', name), offerKey('Examples', name)];
  return options[keys.includes(chosenKey) ? chosenKey : isHanded ? HANDED : DRAFT] ?? NO_OPTIONS;
}

export function runDraft(experiment: ChosenExperiment): void {
  changeRunOptions(HANDED, optionsOfDraft(experiment));
  requestRun(experiment);
}

/** The editor has opened another text. Changes that were discarded with the old one must not stay on offer. */
export function leaveDraft({ name, keptText, savedAs }: Draft, isHanded: boolean): void {
  changeRunOptions(DRAFT, NO_OPTIONS);
  if (!isHanded) return;
  const { chosenKey, options } = useSetUp.getState();
  useSetUp.setState({
    handed: savedAs === null && keptText ? { name, text: keptText } : null,
  });
  if (savedAs === null || chosenKey !== HANDED) return;
  useSetUp.setState({ chosenKey: offerKey('Saved', savedAs) });
  changeRunOptions(offerKey('Saved', savedAs), options[HANDED] ?? NO_OPTIONS);
}

/**
 * An experiment that has just been saved is the one to run next, and no other version stays on offer under its name.
 * If it had been saved under another name, it is now another experiment, and takes no time or tags along.
 */
export function chooseSaved({ name, text }: ChosenExperiment, formerName: string | null): void {
  const { handed, chosenKey } = useSetUp.getState();
  const isSame = formerName === null || formerName === name;
  if (isSame && chosenKey === HANDED && handed?.name === name && handed.text === text)
    return useSetUp.setState({ test: 'experiment' });
  const key = offerKey('Saved', name);
  if (!isSame) changeRunOptions(key, NO_OPTIONS);
  else if (formerName === null || chosenKey === DRAFT) changeRunOptions(key, optionsOfDraft({ name, text }));
  changeRunOptions(DRAFT, NO_OPTIONS);
  useSetUp.setState({ test: 'experiment', chosenKey: key, handed: handed?.name === name ? null : handed });
}

/** Opens the set-up, unless a run is going on, which is then shown. */
export function showSetUp(changes: Partial<SetUp> = {}): void {
  const { run } = useLive.getState();
  useSetUp.setState({ ...changes, ...(run?.outcome !== 'running' && { leftRunId: run?.id ?? null }) });
  navigate('run');
}

export async function watchRun(): Promise<void> {
  await rejoin();
  navigate('run', { replace: location.hash.startsWith('#/run') });
}

export async function startRun(request: StartRequest): Promise<void> {
  await call('runs.start', request);
  await watchRun();
}

/** Opens the set-up with a past run's config, hosts, device, tags and thresholds. A file's hosts are not taken over. */
export async function offerAgain({ id, record }: OpenedRun, isKept: boolean): Promise<void> {
  const [text, criteria] = await Promise.all([
    call('runs.config', { id, commented: true }),
    call('runs.criteria', { id }),
  ]);
  const holderId = innerRunOf(id)?.holderId;
  try {
    if (holderId === undefined ? !isKept : holderId.startsWith(FILE_PREFIX)) return;
    const target = await call('records.target', { id: holderId ?? id });
    // An earlier release kept no settings. A list chooses its own adapters again, but tcp on hosts is only by request.
    const [only, second] = record.devices;
    const used =
      target.kind === 'local' ? (second ? ALL_DEVICES : only) : record.devices.find((one) => one === TCP_DEVICE);
    chooseTarget({ ...target, fabric: { ...target.fabric, device: target.fabric?.device ?? used } });
  } finally {
    // If its hosts are not known, the config is still of use, and the problem asks for them.
    requestRun({ name: record.name || record.id, text });
    changeRunOptions(HANDED, { ...NO_OPTIONS, tags: record.tags.join(', '), criteria });
  }
}
