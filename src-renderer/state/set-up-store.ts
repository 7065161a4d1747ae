// The choices for the next run. They outlast the screen.
import { create } from 'zustand';
import type { StudyTarget } from '../../src-shared/api/hosts.ts';
import type { OpenedRun, StartRequest } from '../../src-shared/api/runs.ts';
import type { TestRequest } from '../../src-shared/api/sizes.ts';
import { ALL_DEVICES } from '../../src-shared/model/hosts/host-list.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import { call } from '../platform/api.ts';
import { rejoin } from './live-store.ts';
import { navigate } from './router.ts';
import { type ChosenExperiment, requestRun } from './run-request.ts';

export const HANDED = 'handed';

export interface SetUp {
  test: TestRequest['test'] | 'experiment';
  sizes: string;
  shape: TestRequest['shape'];
  memory: NonNullable<TestRequest['memory']>;
  /** From another screen. */
  handed: ChosenExperiment | null;
  /** Which of the experiments on offer. */
  chosenKey: string;
  target: StudyTarget;
  time: string;
  tags: string;
  /** The ended run that the user has left for the set-up. */
  leftRunId: string | null;
}

export const useSetUp = create<SetUp>(() => ({
  test: 'bw',
  sizes: '',
  shape: 'pairs',
  memory: 'host',
  handed: null,
  chosenKey: '',
  target: { kind: 'local' },
  time: '',
  tags: '',
  leftRunId: null,
}));

export async function watchRun(): Promise<void> {
  await rejoin();
  navigate('run', { replace: location.hash.startsWith('#/run') });
}

export async function startRun(request: StartRequest): Promise<void> {
  await call('runs.start', request);
  await watchRun();
}

/** Opens the set-up with a past run's config, hosts, device and tags. A file's hosts are not taken over. */
export async function offerAgain({ id, record }: OpenedRun, isKept: boolean): Promise<void> {
  const text = await call('runs.config', { id });
  const offer = (target?: StudyTarget): void => {
    useSetUp.setState({ time: '', tags: record.tags.join(', '), ...(target && { target }) });
    requestRun({ name: record.name || record.id, text });
  };
  if (!isKept) return offer();
  const target = await call('records.target', { id }).catch((error: unknown) => {
    // The config is still of use, and the problem asks for hosts.
    offer();
    throw error;
  });
  // An earlier release kept no settings. A list chooses its own adapters again, but tcp on hosts is only by request.
  const [only, second] = record.devices;
  const used =
    target.kind === 'local' ? (second ? ALL_DEVICES : only) : record.devices.find((one) => one === TCP_DEVICE);
  offer({ ...target, fabric: { ...target.fabric, device: target.fabric?.device ?? used } });
}
