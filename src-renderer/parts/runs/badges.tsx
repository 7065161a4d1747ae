import type { ReactNode } from 'react';
import { listRanges } from '../../../src-shared/common/many-hosts.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import type { Standing } from '../../../src-shared/model/records.ts';
import type { IconName } from '../../ui/icon.tsx';
import { Badge, Notice, type Tone } from '../../ui/notice.tsx';

export const standingLooks: Record<Standing['status'], { tone: Exclude<Tone, 'neutral'>; icon: IconName }> = {
  running: { tone: 'info', icon: 'pulse' },
  pass: { tone: 'good', icon: 'check' },
  fail: { tone: 'bad', icon: 'close' },
  warn: { tone: 'warning', icon: 'warning' },
  untested: { tone: 'warning', icon: 'warning' },
};

export function StandingBadge({ standing: { status, text, detail } }: { standing: Standing }): ReactNode {
  return (
    <Badge {...standingLooks[status]} title={detail ? `${text}. ${detail}` : undefined}>
      <span className="truncate">{text}</span>
    </Badge>
  );
}

/** What was missed, and by which host. Nothing where all is well. */
export function StandingNotice({ standing: { status, detail } }: { standing: Standing }): ReactNode {
  return status !== 'pass' && detail && <Notice tone={standingLooks[status].tone}>{detail}</Notice>;
}

export function DeviceBadge({ devices }: { devices: readonly string[] }): ReactNode {
  if (!devices.includes(TCP_DEVICE))
    return (
      devices.length > 0 && (
        <Badge title={devices.join(', ')}>
          <span className="truncate">{listRanges(devices, 3)}</span>
        </Badge>
      )
    );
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

/** A list may be called `local` too, which only its hosts tell. */
export function targetName(target: string, hosts: readonly string[] = []): string {
  return target === 'local' && hosts.every((host) => host === 'localhost') ? 'this computer' : target;
}
