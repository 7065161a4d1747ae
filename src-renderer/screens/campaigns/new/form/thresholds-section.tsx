import type { ReactNode } from 'react';
import type { CampaignOverview } from '../../../../../src-shared/model/campaigns/plan.ts';
import { localTime } from '../../../../../src-shared/presentation/run-facts.ts';
import type { Campaign } from '../../../../../src-shared/wire/generated/messages.ts';
import { words } from '../../../../parts/experiment/notations.ts';
import { Input, Picker } from '../../../../parts/form/controls.tsx';
import { Rows, Section } from '../../../../parts/form/structure.tsx';
import { useProblem } from '../../../../parts/form/values.ts';
import { useQuery } from '../../../../platform/hooks.ts';

const MOST_OFFERED = 30;
const RELATIVE = ['throughput >= 97%', 'p99 <= 110%'];
const ABSOLUTE = ['throughput >= 1 Gb/s', 'p99 <= 1 ms'];

interface SectionProps {
  campaign: Campaign;
  overview?: CampaignOverview | null;
}

/** One of the campaign's own values, or an earlier campaign. Any other record can be named in the text. */
function Baseline({ campaign: { baseline }, overview }: SectionProps): ReactNode {
  const earlier = useQuery('campaigns.list').value?.campaigns.filter(({ state }) => state === 'passed') ?? [];
  const own = (overview?.parameters ?? []).flatMap((name) => {
    const texts = new Set(overview?.combinations.flatMap(({ values }) => values[name]?.text ?? []));
    return texts.size > 1 ? [...texts].slice(0, MOST_OFFERED).map((text) => `${name}=${text}`) : [];
  });
  const labels = new Map([
    ['', 'None'],
    ...own.map((value) => [value, `Its own ${value}`] as const),
    ...earlier
      .slice(0, MOST_OFFERED)
      .map(({ id, name, createdAt }) => [id, `${name}, ${localTime(createdAt)}`] as const),
  ]);
  if (!labels.has(baseline)) labels.set(baseline, baseline);
  const path = ['baseline'];
  const alternatives = [...labels].map(([value, label]) => ({ value, label, edits: [{ path, value: value || null }] }));
  const problem = useProblem(path);
  return <Picker label="Baseline, for thresholds in %" actual={baseline} wide {...{ path, alternatives, problem }} />;
}

export function ThresholdsSection({ campaign, overview }: SectionProps): ReactNode {
  const { thresholds, baseline, untilConclusive } = campaign;
  const samples = baseline || untilConclusive ? RELATIVE : ABSOLUTE;
  const value = samples.find((sample) => !thresholds.includes(sample)) ?? '';
  return (
    <Section title="Thresholds">
      <Baseline campaign={campaign} overview={overview} />
      <Rows
        path={['thresholds']}
        noun="threshold"
        columns={{ 'Must hold': 1 }}
        keys={[...thresholds.keys()]}
        add={[{ path: ['thresholds', thresholds.length], value }]}
        remove={(index) => [{ path: ['thresholds', index], value: null }]}
      >
        {(index) => <Input at={['thresholds', index]} label="Rule" as={words} unset="Such as p99 <= 20 us" />}
      </Rows>
    </Section>
  );
}
