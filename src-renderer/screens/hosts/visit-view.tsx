// How a check or a cleaning goes, and what it found.

import { type ReactNode, useState } from 'react';
import type { HostStatus, HostVisit } from '../../../src-shared/api/hosts.ts';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import { ALL_DEVICES, COMPUTE_RAILS } from '../../../src-shared/model/hosts/host-list.ts';
import { describeShortHosts } from '../../../src-shared/presentation/diagnosis-digest.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { deviceLabel } from '../../../src-shared/presentation/run-labels.ts';
import { hostShortener } from '../../../src-shared/presentation/short-names.ts';
import { useQuery } from '../../platform/hooks.ts';
import { Button } from '../../ui/button.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Badge, Notice } from '../../ui/notice.tsx';
import { Loaded, Spinner } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { DigestView, Remarks } from './digest-view.tsx';

const worstFirst: HostStatus['state'][] = ['bad', 'warning', 'working', 'reached', 'waiting', 'stopped', 'good'];

function StatusBadge({ state, label }: HostStatus): ReactNode {
  if (state === 'waiting' || state === 'stopped') return <Badge>{label}</Badge>;
  if (state === 'working' || state === 'reached') return <Badge tone="info">{label}…</Badge>;
  return (
    <Badge tone={state} icon={state}>
      {label}
    </Badge>
  );
}

const columnsFor = (shorten: (host: string) => string): Column<HostStatus>[] => [
  {
    title: 'Host',
    cell: ({ host, detail }) => (
      <>
        <div className="truncate" title={host}>
          {shorten(host)}
        </div>
        <div className="truncate muted host-detail" title={detail}>
          {detail}
        </div>
      </>
    ),
    sortBy: ({ host }) => host,
  },
  { title: 'State', cell: StatusBadge, sortBy: ({ state }) => worstFirst.indexOf(state), width: '118px' },
];

function Verdict({
  purpose,
  state,
  hosts,
  digest,
  device,
  inspectedCount,
  isLocal,
}: HostVisit & { isLocal: boolean }): ReactNode {
  const count = (...states: HostStatus['state'][]): number =>
    hosts.filter((host) => states.includes(host.state)).length;
  if (state === 'running') {
    const arrived = count('reached', 'good', 'warning', 'bad');
    return (
      <div className="visit-progress" role="status">
        <Spinner />
        {purpose === 'check' ? 'Checking' : 'Cleaning'}: {formatCount(arrived)} of {counted(hosts.length, 'host')}
        <progress aria-label="Hosts done" value={arrived} max={Math.max(1, hosts.length)} />
      </div>
    );
  }
  if (state === 'stopped') return <Notice>Stopped before it had finished.</Notice>;
  if (purpose === 'clean') {
    return (
      <Notice tone={state === 'finished' ? 'good' : 'bad'}>
        {count('good') === 0
          ? 'No host was cleaned.'
          : `Nothing of VerbsLab's is left on ${formatCount(count('good'))} of ${counted(hosts.length, 'host')}.`}
      </Notice>
    );
  }
  if (!digest) return <Notice tone="bad">The check could not be made.</Notice>;
  const { problems, warnings } = digest;
  const inspected =
    hosts.length > 1 && `${formatCount(inspectedCount)} of ${counted(hosts.length, 'host')} inspected. `;
  const unnamed = isLocal ? 'a run over RDMA' : 'a run';
  const run =
    device === null
      ? unnamed
      : `a run on ${device === ALL_DEVICES ? 'all adapters' : device === COMPUTE_RAILS ? 'the compute rails' : deviceLabel(device)}`;
  return (
    <Notice tone={problems.length > 0 ? 'bad' : warnings.length > 0 ? 'warning' : 'good'}>
      <strong>
        {problems.length > 0
          ? `${counted(problems.length, 'problem')} would stop`
          : 'Nothing was found that would stop'}{' '}
        {run}. {describeShortHosts(digest)}
      </strong>{' '}
      {warnings.length > 0 && `${counted(warnings.length, 'warning')}. `}
      {inspected}No traffic was sent.
    </Notice>
  );
}

function Findings({ digest, problems, warnings }: HostVisit): ReactNode {
  return (
    <>
      <Remarks title="Problems" tone="bad" remarks={problems} />
      <Remarks title="Warnings" tone="warning" remarks={warnings} />
      {digest && <DigestView {...digest} />}
    </>
  );
}

function OneHost({ list, host }: { list: string; host: string }): ReactNode {
  return <Loaded query={useQuery('hosts.visit', { list, host })}>{(visit) => visit && <Findings {...visit} />}</Loaded>;
}

/** `list` is null for this computer, which needs no table of hosts. */
export function VisitView({ list, visit }: { list: string | null; visit: HostVisit }): ReactNode {
  const [picked, setPicked] = useState<string>();
  const host = visit.digest ? picked : undefined;
  const at = localTime(new Date(visit.startedAtMs).toISOString());
  return (
    <div className="visit">
      {list !== null && (
        <Panel flush title="Hosts" detail={visit.digest && 'Choose one to see it alone'}>
          <Table
            label="State of each host"
            rows={visit.hosts}
            columns={columnsFor(hostShortener(visit.hosts.map((status) => status.host)))}
            rowHeightPx={44}
            rowKey={(status) => status.host}
            isSelected={(status) => status.host === host}
            onActivate={(status) => setPicked(status.host === host ? undefined : status.host)}
          />
        </Panel>
      )}
      <Panel
        title={visit.purpose === 'clean' ? 'Cleaning' : host === undefined ? 'Diagnosis' : `Diagnosis of ${host}`}
        detail={at}
        actions={
          host !== undefined && (
            <Button variant="quiet" icon="left" onClick={() => setPicked(undefined)}>
              All hosts
            </Button>
          )
        }
      >
        {visit.isStale && <Notice tone="warning">The list has been edited since.</Notice>}
        {list !== null && host !== undefined ? (
          <OneHost list={list} host={host} />
        ) : (
          <>
            <Verdict {...visit} isLocal={list === null} />
            <Findings {...visit} />
          </>
        )}
      </Panel>
    </div>
  );
}
