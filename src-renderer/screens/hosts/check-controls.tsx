import { type ReactNode } from 'react';
import type { HostVisit } from '../../../src-shared/api/hosts.ts';
import { DevicePicker } from '../../parts/hosts/target-picker.tsx';
import { call } from '../../platform/api.ts';
import { useKept } from '../../state/kept.ts';
import { chooseTarget, showSetUp, targetAt, useSetUp } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { attempt } from '../../ui/toasts.tsx';

interface CheckProps {
  list: string | null;
  visit: HostVisit | null | undefined;
  /** What a check with no device named looks at. */
  automatic: string;
  disabled?: boolean;
  onStart?: () => void;
}

export const deviceKey = (list: string | null): string => `device of ${JSON.stringify(list)}`;

/** The device to check for, and one button that starts and stops, so that the focus stays on it. */
export function CheckControls({ list, visit, automatic, disabled, onStart }: CheckProps): ReactNode {
  const shared = useSetUp((setUp) => setUp.target);
  const isShared = useSetUp(({ isTargetChosen, target }) =>
    target.kind === 'list' ? target.name === list : isTargetChosen && target.kind === 'local' && list === null,
  );
  // Looking at other hosts does not change where the next study runs.
  const [own, setOwn] = useKept<{ device?: string } | undefined>(deviceKey(list), undefined);
  const device = isShared ? shared.fabric?.device : own ? own.device : (visit?.device ?? undefined);
  const target = targetAt(list, device);
  function chooseDevice(next: string | undefined): void {
    setOwn({ device: next });
    if (isShared) chooseTarget(targetAt(list, next));
  }
  function runOnThese(): void {
    chooseTarget(target);
    showSetUp();
  }
  const isRunning = visit?.state === 'running';
  async function toggle(): Promise<void> {
    if (isRunning) return call('hosts.stopVisit', { list });
    await call('hosts.check', target);
    onStart?.();
  }
  return (
    <div className="row check-controls">
      <DevicePicker
        hideLabels
        value={target}
        onChange={({ fabric }) => chooseDevice(fabric?.device)}
        automatic={automatic}
        disabled={isRunning || disabled}
      />
      <Button
        variant={isRunning ? 'danger' : 'primary'}
        icon={isRunning ? 'stop' : 'check'}
        disabled={disabled && !isRunning}
        onClick={() => attempt(toggle)}
      >
        {isRunning ? 'Stop' : list === null ? 'Check this computer' : 'Check hosts'}
      </Button>
      {list !== null && (
        <Button icon="play" disabled={disabled} onClick={runOnThese}>
          Run on these…
        </Button>
      )}
    </div>
  );
}
