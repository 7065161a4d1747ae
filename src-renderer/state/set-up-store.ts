// The choices for the next run. They outlast the screen.
import { create } from 'zustand';
import type { RunTarget } from '../../src-shared/api/hosts.ts';
import type { StartRequest } from '../../src-shared/api/runs.ts';
import { ALL_DEVICES } from '../../src-shared/model/hosts/host-list.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import { call } from '../platform/api.ts';
import { rejoin } from './live-store.ts';
import { navigate } from './router.ts';
import { type ChosenExperiment, requestRun } from './run-request.ts';

export const HANDED = 'handed';

interface SetUp {
  /** From another screen. */
  handed: ChosenExperiment | null;
  /** Which of the experiments on offer. */
  chosenKey: string;
  target: RunTarget;
  time: string;
  tags: string;
  /** The ended run that the user has left for the set-up. */
  leftRunId: string | null;
}

export const useSetUp = create<SetUp>(() => ({
  handed: null,
  chosenKey: '',
  target: { kind: 'local' },
  time: '',
  tags: '',
  leftRunId: null,
}));

export async function startRun(request: StartRequest): Promise<void> {
  await call('runs.start', request);
  await rejoin();
  navigate('run', { replace: location.hash.startsWith('#/run') });
}

/** Opens the set-up with a past run's config, hosts, device and tags. */
export function offerAgain({ id, name, target, devices, tags }: RunRecord, text: string): void {
  const [only, second] = devices;
  // A list chooses its own adapters again, but tcp on hosts is only ever by request.
  const device = target === 'local' ? (second ? ALL_DEVICES : only) : devices.find((one) => one === TCP_DEVICE);
  const place: RunTarget = target === 'local' ? { kind: 'local' } : { kind: 'list', name: target };
  useSetUp.setState({ time: '', tags: tags.join(', '), ...(target && { target: { ...place, fabric: { device } } }) });
  requestRun({ name: name || id, text });
}
