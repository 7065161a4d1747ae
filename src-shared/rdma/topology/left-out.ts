// Words for the ports that a piece of work does not use: those that a host lacks, and those that are passed over.

import { groupBy } from '../../common/collections.ts';
import { byName, listRanges, listSome } from '../../common/many-hosts.ts';
import { counted } from '../../common/units.ts';
import type { Problem } from '../../model/problem.ts';
import { type Fault, faultsTold } from '../choice/faults.ts';
import type { IdlePort } from './ports.ts';
import { describeKind, type Gap, type RailPort } from './topology.ts';

export function gapFault({ rail, idle }: Gap): Fault {
  const code = 'rail-missing';
  if (idle) return { ...idle.fault, code, message: `has no port on rail ${rail.number}: ${idle.fault.message}` };
  const [{ adapter }] = rail.ports;
  const address = adapter.pcie?.address;
  return {
    code,
    message: `has no port on rail ${rail.number}: it lacks the adapter that other hosts have as ${adapter.name}${address ? `, at PCI address ${address}` : ''}.`,
    remedy: 'Look for the adapter in lspci and dmesg. Those after it may have moved up to its name.',
  };
}

export function gapProblem(host: string, gap: Gap): Problem {
  const { code, message, remedy } = gapFault(gap);
  return { kind: 'device', code, host, message, remedy, values: gap.idle && faultsTold(gap.idle.fault) };
}

export interface PassedOver {
  host: string;
  name: string;
  why: string;
}

export function nameOfPort({ adapter, port }: Pick<IdlePort, 'adapter' | 'port'>): string {
  return port && port.number > 1 ? `${adapter.name} port ${port.number}` : adapter.name;
}

export function whyNotCompute({ rail }: RailPort): string {
  return `${describeKind(rail)}, not a compute rail`;
}

/** "mlx5_8, mlx5_9 (down); mlx5_2 on gpu07 (no IP address)", naming hosts only where it is not all of them. */
export function describePassedOver(ports: readonly PassedOver[], hostCount: number): string {
  const parts = [...groupBy(ports, ({ why }) => why)].map(([why, same]) => {
    const names = [...new Set(same.map(({ name }) => name))].sort(byName);
    const hosts = [...new Set(same.map(({ host }) => host))];
    return `${listRanges(names)}${hosts.length < hostCount ? ` on ${listSome(hosts)}` : ''} (${why})`;
  });
  return parts.join('; ');
}

/** For a verdict's own line: "1 port on gpu07", "12 ports on 3 hosts". */
export function countPorts(ports: readonly { host: string }[]): string {
  const hosts = [...new Set(ports.map(({ host }) => host))];
  return `${counted(ports.length, 'port')} on ${hosts.length > 2 ? counted(hosts.length, 'host') : hosts.join(' and ')}`;
}
