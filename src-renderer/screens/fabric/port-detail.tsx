import { type ReactNode, useEffect, useRef } from 'react';
import type { FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { describeMoved } from '../../../src-shared/model/probes/counters.ts';
import { describePort } from '../../../src-shared/presentation/fabric-overview.ts';
import type { Fact } from '../../../src-shared/presentation/run-facts.ts';
import { useQuery } from '../../platform/hooks.ts';
import { Button } from '../../ui/button.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { PathsTable } from './paths-table.tsx';

export function Facts({ facts }: { facts: readonly Fact[] }): ReactNode {
  return (
    <dl className="fabric-facts">
      {facts.flatMap(([label, text]) =>
        text ? [<dt key={label}>{label}</dt>, <dd key={`${label} text`}>{text}</dd>] : [],
      )}
    </dl>
  );
}

interface PortDetailProps {
  id: string;
  check: FabricCheck;
  memberId: number;
  onClose: () => void;
}

export function PortDetail({ id, check: { members }, memberId, onClose }: PortDetailProps): ReactNode {
  const query = useQuery('fabric.paths', { id, memberId });
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.scrollIntoView({ block: 'nearest' });
  }, []);
  const member = members[memberId];
  if (!member) return null;
  const facts: Fact[] = [
    ['Place', [member.group, `rail ${member.rail}`, member.address].filter(Boolean).join(', ')],
    ['Alone', describePort(member, 'alone')],
    ['Together', describePort(member, 'together')],
    ['Latency', describePort(member, 'latency')],
    ['Untested', member.untested ?? ''],
    ['Error counters', member.errorCounters ? member.errorCounters.map(describeMoved).join(', ') || 'none moved' : ''],
    ...Object.entries(member.facts),
  ];
  return (
    <div ref={box} className="stack">
      <Panel title={member.alias} actions={<Button onClick={onClose}>Close</Button>}>
        <Facts facts={facts} />
      </Panel>
      <Loaded query={query}>
        {(paths) => <PathsTable title={`Paths of ${member.alias}`} members={members} paths={paths} />}
      </Loaded>
    </div>
  );
}
