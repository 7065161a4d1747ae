import type { ReactNode } from 'react';
import type { ListedRecord } from '../../../src-shared/api/records.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { type RecordKind, recordNouns } from '../../../src-shared/model/records.ts';
import { MakeBaseline, useBaselineFirst } from '../../parts/analysis/baseline.tsx';
import { ComparisonView } from '../../parts/analysis/comparison-view.tsx';
import { DeviceBadge, StandingBadge } from '../../parts/runs/badges.tsx';
import { hrefOfRecord, timeOf, titleOf } from '../../parts/runs/run-columns.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { Screen } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { UnderResults } from './crumbs.tsx';

function Side({ letter, record }: { letter: string; record: ListedRecord | undefined }): ReactNode {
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
      {letter === 'B' && <MakeBaseline id={record.id} />}
    </p>
  );
}

function Sides({ ids, records }: { ids: readonly string[]; records: readonly ListedRecord[] }): ReactNode {
  const sides = ids.map((id) => ({ id, record: records.find((one) => one.id === id) }));
  const [a, b] = useBaselineFirst(sides, ({ record }) => record?.startedAt);
  return (
    <>
      <Side letter="A" record={a?.record} />
      <Side letter="B" record={b?.record} />
      <Loaded query={useQuery('records.compare', { a: a?.id ?? '', b: b?.id ?? '' })}>
        {(comparison) => <ComparisonView comparison={comparison} />}
      </Loaded>
    </>
  );
}

/** Two records of a kind other than runs. */
export function StudyComparison({ kind, a, b }: { kind: RecordKind; a: string; b: string }): ReactNode {
  return (
    <Screen title={<UnderResults>Comparing {counted(2, recordNouns[kind])}</UnderResults>}>
      <Loaded query={useQuery('records.list')}>{({ records }) => <Sides ids={[a, b]} records={records} />}</Loaded>
    </Screen>
  );
}
