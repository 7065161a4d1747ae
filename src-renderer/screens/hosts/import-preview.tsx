import { type ReactNode, useEffect, useState } from 'react';
import type { HostsPreview, HostsSource } from '../../../src-shared/api/hosts.ts';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import { type HostEntry, type HostListFormat, hostFieldNames } from '../../../src-shared/model/hosts/host-list.ts';
import { type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { call } from '../../platform/api.ts';
import { Panel } from '../../ui/layout.tsx';
import { Badge, ProblemList } from '../../ui/notice.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { textOf, titleOf, trackOf } from './settings.ts';

const TYPING_PAUSE_MS = 150;

export const formatNames: Record<HostListFormat, string> = {
  ranges: 'names and ranges',
  mpi: 'an MPI hostfile',
  ansible: 'an Ansible inventory',
  'ssh-config': 'ssh_config',
  table: 'a table (CSV)',
  json: 'JSON',
  'ansible-yaml': 'an Ansible inventory (YAML)',
  sinfo: "Slurm's sinfo",
  scontrol: "Slurm's scontrol show node",
  topology: "Slurm's topology.conf",
  genders: 'a genders file',
  'etc-hosts': '/etc/hosts',
  kubectl: 'kubectl get nodes',
  cvs: "AMD CVS's cluster.json",
  xlsx: 'a workbook',
};

/** Neither, while there is no text. */
export interface Reading {
  preview?: HostsPreview;
  problems?: readonly Problem[];
}

/** The last reading stays until the next comes, so that typing does not make it flicker. */
export function useReading(source: HostsSource, into: string | undefined, groupsOnly: boolean): Reading {
  const [reading, setReading] = useState<Reading>({});
  const isBlank = source.text.trim() === '';
  useEffect(() => {
    let wanted = true;
    const read = async (): Promise<Reading> =>
      isBlank ? {} : { preview: await call('hosts.preview', { source, into, groupsOnly }) };
    const pause = setTimeout(() => {
      read().then(
        (next) => wanted && setReading(next),
        (error: unknown) => wanted && setReading({ problems: problemsOf(error) }),
      );
    }, TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(pause);
    };
  }, [source, into, groupsOnly, isBlank]);
  return reading;
}

function columnsFor(hosts: readonly HostEntry[]): Column<HostEntry>[] {
  const used = hostFieldNames.filter((field) => hosts.some((host) => field in host));
  return [
    { title: 'Name', cell: ({ name }) => name, width: 'minmax(110px, 130fr)' },
    ...used.map((field) => ({
      title: titleOf(field),
      cell: (host: HostEntry) => textOf(host, field),
      width: trackOf(field),
    })),
  ];
}

export function ImportPreview({ preview, problems }: Reading): ReactNode {
  if (!preview) {
    return (
      <Panel title="Preview" className="import-preview">
        {problems ? (
          <ProblemList problems={problems} />
        ) : (
          <EmptyState icon="list" title="Nothing to read yet">
            Names and ranges, a table (CSV or .xlsx), a list from Ansible, Slurm, kubectl or MPI, ssh_config or
            /etc/hosts.
          </EmptyState>
        )}
      </Panel>
    );
  }
  const { hosts, hostCount, format } = preview;
  const notes =
    hosts.length < hostCount ? [...preview.notes, `The first ${formatCount(hosts.length)} are shown.`] : preview.notes;
  return (
    <Panel
      flush
      title="Preview"
      className="import-preview"
      detail={
        <span className="row" role="status">
          {counted(hostCount, 'host')}
          <Badge tone="info">Read as {formatNames[format]}</Badge>
        </span>
      }
    >
      <Table label="Hosts read" rows={hosts} columns={columnsFor(hosts)} rowKey={({ name }) => name} />
      {notes.length > 0 && (
        <ul className="muted" aria-label="Notes">
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
    </Panel>
  );
}
