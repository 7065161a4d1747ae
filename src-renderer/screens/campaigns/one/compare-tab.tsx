import type { ReactNode } from 'react';
import type { CampaignHeading } from '../../../../src-shared/model/campaigns/record.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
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
  const name = campaigns.find((one) => one.id === id)?.name;
  const baseline = others.find((one) => one.id === asked) ?? others.find((one) => one.name === name) ?? others[0];
  if (!baseline) {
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
          label="Baseline (A)"
          options={options}
          value={baseline.id}
          onChange={(next) => setQuery({ with: next })}
        />
        <span className="muted">B is this campaign. Combinations with the same values are paired.</span>
      </Toolbar>
      <Differences key={`${passedCount} ${baseline.passedCount}`} a={baseline.id} b={id} />
    </>
  );
}
