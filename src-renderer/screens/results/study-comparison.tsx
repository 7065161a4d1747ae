import type { ReactNode } from 'react';
import { type RecordKind, recordNouns } from '../../../src-shared/model/records.ts';
import { ComparisonView } from '../../parts/analysis/comparison-view.tsx';
import { DeviceBadge, StandingBadge } from '../../parts/runs/badges.tsx';
import { hrefOfRecord, timeOf, titleOf } from '../../parts/runs/run-columns.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { Screen } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { UnderResults } from './crumbs.tsx';

function Side({ letter, id }: { letter: string; id: string }): ReactNode {
  const record = useQuery('records.list').value?.records.find((one) => one.id === id);
  if (!record) return null;
  const { status, detail } = record.standing;
  return (
    <p className="row">
      <a href={hrefOfRecord(record)}>
        {letter}: {titleOf(record)}
      </a>
      <StandingBadge standing={record.standing} />
      <DeviceBadge devices={record.devices} />
      <span className="muted grow">{[timeOf(record), status !== 'pass' && detail].filter(Boolean).join(' · ')}</span>
    </p>
  );
}

/** Two fabric checks, campaigns or size sweeps. */
export function StudyComparison({ kind, a, b }: { kind: RecordKind; a: string; b: string }): ReactNode {
  return (
    <Screen title={<UnderResults>Comparing 2 {recordNouns[kind]}s</UnderResults>}>
      <Side letter="A" id={a} />
      <Side letter="B" id={b} />
      <Loaded query={useQuery('records.compare', { a, b })}>
        {(comparison) => <ComparisonView comparison={comparison} />}
      </Loaded>
    </Screen>
  );
}
