// This campaign against another, or one value of one of its parameters against another.
import type { ReactNode } from 'react';
import type { OpenedCampaign } from '../../../../src-shared/api/campaigns.ts';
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

const MOST_VALUES = 20;

interface Side {
  /** Tells it from the other side. */
  id: string;
  campaign: string;
  title: string;
  createdAt?: string;
  where?: Record<string, string>;
}

interface Pairing {
  value: string;
  label: string;
  sides: [Side, Side];
}

/** Each value against the baseline of the campaign's thresholds, or else against its parameter's first. */
function pairingsWithin(id: string, { results, verdict }: OpenedCampaign): Pairing[] {
  return results.parameters.flatMap(({ name, values }) => {
    const sideOf = (text: string): Side => ({
      id: text,
      campaign: id,
      title: `${name}=${text}`,
      where: { [name]: text },
    });
    const first = verdict?.criteria.baseline?.own?.[name] ?? values[0]?.text ?? '';
    return values
      .filter(({ text }) => text !== first)
      .slice(0, MOST_VALUES)
      .map(
        ({ text }): Pairing => ({
          value: `${name}=${text}`,
          label: `Within it: ${name} ${text} against ${first}`,
          sides: [sideOf(first), sideOf(text)],
        }),
      );
  });
}

function Differences({ a, b }: { a: Side; b: Side }): ReactNode {
  return (
    <Loaded query={useQuery('campaigns.compare', { a: a.campaign, b: b.campaign, whereA: a.where, whereB: b.where })}>
      {(comparison) => <ComparisonView comparison={comparison} />}
    </Loaded>
  );
}

interface CompareProps {
  id: string;
  opened: OpenedCampaign;
  campaigns: readonly CampaignHeading[];
  /** It is compared again when this changes. */
  passedCount: number;
}

export function CompareTab({ id, opened, campaigns, passedCount }: CompareProps): ReactNode {
  const asked = useRoute((route) => route.query.with);
  const { results, verdict } = opened;
  const others = campaigns.filter((other) => other.id !== id && other.passedCount > 0);
  const own: Side = { id, campaign: id, title: 'this campaign', createdAt: results.createdAt };
  const within = pairingsWithin(id, opened);
  const pairings = [
    ...within,
    ...others.map(
      ({ id: other, name, tags, createdAt }): Pairing => ({
        value: other,
        label: [name, ...tags, localTime(createdAt)].join(' · '),
        sides: [{ id: other, campaign: other, title: 'the other', createdAt }, own],
      }),
    ),
  ];
  const baseline = verdict?.criteria.baseline;
  const likeliest = bestOf(others, ({ name, createdAt }) =>
    [name === results.name, createdAt < results.createdAt].map(Number),
  );
  const ofOwnBaseline = within.find(({ sides: [{ where = {} }] }) =>
    Object.keys(where).some((name) => baseline?.own?.[name]),
  );
  const [pairing = pairings[0]] = [asked, ofOwnBaseline?.value, baseline?.id, likeliest?.id].flatMap(
    (wanted) => pairings.find(({ value }) => value === wanted) ?? [],
  );
  const [a, b] = useBaselineFirst(pairing?.sides ?? [], ({ createdAt }) => createdAt);
  if (!pairing || !a || !b) {
    return (
      <EmptyState icon="compare" title="There is no other campaign with results">
        Run this one again after a change, and each difference appears here with its interval.
      </EmptyState>
    );
  }
  const ofOther = others.find((other) => other.id === pairing.value)?.passedCount;
  return (
    <>
      <Toolbar label="Sides">
        <Select
          label="Compare with"
          options={pairings}
          value={pairing.value}
          onChange={(next) => setQuery({ with: next, baseline: undefined })}
        />
        <span className="muted grow">
          A is {a.title}, and B is {b.title}.
        </span>
        <MakeBaseline id={b.id} />
      </Toolbar>
      <Differences key={`${passedCount} ${ofOther}`} a={a} b={b} />
    </>
  );
}
