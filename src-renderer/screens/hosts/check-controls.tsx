import { type ReactNode, useState } from 'react';
import type { HostVisit, RunTarget } from '../../../src-shared/api/hosts.ts';
import { DevicePicker } from '../../parts/hosts/target-picker.tsx';
import { call } from '../../platform/api.ts';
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

/** The device to check for, and one button that starts and stops, so that the focus stays on it. */
export function CheckControls({ list, visit, automatic, disabled, onStart }: CheckProps): ReactNode {
  const [chosen, setChosen] = useState<RunTarget>();
  const fabric = { device: visit?.device ?? undefined };
  const target: RunTarget =
    chosen ?? (list === null ? { kind: 'local', fabric } : { kind: 'list', name: list, fabric });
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
        onChange={setChosen}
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
    </div>
  );
}
