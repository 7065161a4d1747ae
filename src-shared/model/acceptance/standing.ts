// An acceptance's verdict in one line, which says what it does not cover.

import { listSome } from '../../common/many-hosts.ts';
import { counted, formatCount } from '../../common/units.ts';
import { TCP_DEVICE } from '../hosts/inventory.ts';
import type { Standing } from '../records.ts';
import type { AcceptanceStatus } from './checks.ts';
import type { Acceptance, AcceptanceFinding } from './record.ts';

/** Those of a leaf, a rail or the whole fabric. They fail the acceptance, and no host. */
export function fabricFaultsOf({ findings }: Pick<Acceptance, 'findings'>): AcceptanceFinding[] {
  return findings.filter(({ status, subject }) => status === 'fail' && subject.host === undefined);
}

export function devicesOf({ hosts }: Pick<Acceptance, 'hosts'>): string[] {
  return [...new Set(hosts.flatMap(({ adapters }) => adapters.map(({ device }) => device)))];
}

export function standingOfAcceptance(acceptance: Acceptance): Standing {
  const { state, hosts, skipped, findings } = acceptance;
  if (state === 'running') return { status: 'running', text: 'Running', detail: null };
  const named = (status: AcceptanceStatus): string[] => hosts.flatMap((one) => (one.status === status ? one.host : []));
  const [passed, failed, untested] = [named('pass'), named('fail'), named('untested')];
  const faults = fabricFaultsOf(acceptance).length;
  const gaps = findings.filter(({ status, subject }) => status === 'untested' && subject.host === undefined);
  const left = [skipped.join(', '), acceptance.leftOut].filter(Boolean).join(' and ');
  const onTcp = devicesOf(acceptance).includes(TCP_DEVICE) ? ' on tcp, which is not RDMA' : '';
  const leftOut = onTcp + (left && `, leaving out ${left}`);
  const isAccepted =
    state === 'finished' && passed.length > 0 && failed.length + untested.length + faults + gaps.length === 0;
  const detail = `${[
    `${formatCount(passed.length)} of ${counted(hosts.length, 'host')} passed${isAccepted ? '' : leftOut}`,
    failed.length > 0 && `${formatCount(failed.length)} failed (${listSome(failed)})`,
    untested.length > 0 && `${formatCount(untested.length)} untested (${listSome(untested)})`,
    faults > 0 && `the fabric has ${counted(faults, 'fault')}`,
    gaps.length > 0 && 'a part of the fabric is untested',
    state !== 'finished' && 'the acceptance did not finish',
  ]
    .filter(Boolean)
    .join('; ')}.`;
  if (state === 'interrupted') return { status: 'untested', text: 'Interrupted', detail };
  if (failed.length + faults > 0) return { status: 'fail', text: 'Not accepted', detail };
  if (!isAccepted) return { status: 'untested', text: 'Incomplete', detail };
  return { status: 'pass', text: `Accepted${leftOut}`, detail };
}
