import type { ReactNode } from 'react';
import { bestOf } from '../../../../src-shared/common/collections.ts';
import type { CampaignHeading } from '../../../../src-shared/model/campaigns/record.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
import { MakeBaseline, useBaselineFirst } from '../../../parts/analysis/baseline.tsx';
import { ComparisonView } from '../../../parts/analysis/comparison-view.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { Select } from '../../../ui/fields.tsx';
import { Toolbar } from '../../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../../ui/states.tsx';

function Differences({ a, b }: { a: string; b: string }): ReactNode {
  return (
    <Loaded query={useQuery('campaigns.compare', { a, b })}>
      {(comparison) => <ComparisonView comparison={comparison} />}
    </Loaded>
  );
}

interface CompareProps {
  id: string;
  campaigns: readonly CampaignHeading[];
  /** It is compared again when this changes. */
  passedCount: number;
}

export function CompareTab({ id, campaigns, passedCount }: CompareProps): ReactNode {
  const asked = useRoute((route) => route.query.with);
  const others = campaigns.filter((other) => other.id !== id && other.passedCount > 0);
  const own = campaigns.find((one) => one.id === id);
  const other =
    others.find((one) => one.id === asked) ??
    bestOf(others, ({ name, createdAt }) => [Number(name === own?.name), Number(createdAt < (own?.createdAt ?? ''))]);
  const [a, b] = useBaselineFirst(
    [{ id, createdAt: own?.createdAt }, ...(other ? [other] : [])],
    (one) => one.createdAt,
  );
  if (!other || !a || !b) {
    return (
      <EmptyState icon="compare" title="There is no other campaign with results">
        Run this one again after a change, and each difference appears here with its interval.
      </EmptyState>
    );
  }
  const options = others.map((one) => ({
    value: one.id,
    label: [one.name, ...one.tags, localTime(one.createdAt)].join(' · '),
  }));
  return (
    <>
      <Toolbar label="Sides">
        <Select
          label="Compare with"
          options={options}
          value={other.id}
          onChange={(next) => setQuery({ with: next, baseline: undefined })}
        />
        <span className="muted grow">
          {a.id === id ? 'This campaign is the baseline, A.' : 'This campaign is B, and the other is the baseline, A.'}
        </span>
        <MakeBaseline id={b.id} />
      </Toolbar>
      <Differences key={`${passedCount} ${other.passedCount}`} a={a.id} b={b.id} />
    </>
  );
}
