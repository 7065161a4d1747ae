import type { ReactNode } from 'react';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import type { RunOutcome } from '../../../src-shared/model/runs/record.ts';
import type { IconName } from '../../ui/icon.tsx';
import { Badge, type Tone } from '../../ui/notice.tsx';

export const outcomes: Record<RunOutcome, { label: string; tone: Tone; icon: IconName }> = {
  running: { label: 'Running', tone: 'info', icon: 'pulse' },
  passed: { label: 'Passed', tone: 'good', icon: 'check' },
  failed: { label: 'Failed', tone: 'bad', icon: 'close' },
  interrupted: { label: 'Interrupted', tone: 'warning', icon: 'stop' },
};

export function OutcomeBadge({ outcome }: { outcome: RunOutcome }): ReactNode {
  const { label, ...look } = outcomes[outcome];
  return <Badge {...look}>{label}</Badge>;
}

export function DeviceBadge({ devices }: { devices: readonly string[] }): ReactNode {
  if (!devices.includes(TCP_DEVICE)) return devices.length > 0 && <Badge>{listSome(devices, 3)}</Badge>;
  return (
    <Badge tone="warning" title="These figures are of TCP sockets, and say nothing of an RDMA adapter.">
      tcp · not RDMA
    </Badge>
  );
}

/** For a saved picture, which has no badge beside it. */
export function markedName(name: string, devices: readonly string[]): string {
  return devices.includes(TCP_DEVICE) ? `${name} (tcp, not RDMA)` : name;
}

export function targetName(target: string): string {
  return target === 'local' ? 'this computer' : target;
}
