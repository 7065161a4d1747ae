import { type ReactNode, useMemo, useState } from 'react';
import { formatCount, formatSpan } from '../../../../src-shared/common/units.ts';
import type { CampaignOverview } from '../../../../src-shared/model/campaigns/plan.ts';
import { ABSENT, figureColumn } from '../../../parts/runs/columns.ts';
import { Panel, Stat, Stats } from '../../../ui/layout.tsx';
import { Badge } from '../../../ui/notice.tsx';
import { EmptyState, Loading } from '../../../ui/states.tsx';
import { type Column, Table } from '../../../ui/table.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
import { Steps } from '../consent.tsx';
import { parameterColumns } from '../parts.tsx';
import type { Preview } from './use-preview.ts';

type Row = CampaignOverview['combinations'][number] & { number: number };

function Combinations({ overview: { combinations, parameters } }: { overview: CampaignOverview }): ReactNode {
  const rows = useMemo(() => combinations.map((one, index) => ({ ...one, number: index + 1 })), [combinations]);
  const columns: Column<Row>[] = [
    figureColumn('#', ({ number }) => number, String, '52px'),
    ...parameterColumns<Row>(parameters),
    {
      title: 'Followers',
      numeric: true,
      width: '84px',
      cell: ({ groupSize, takesAll }) => (takesAll ? 'All' : groupSize > 0 ? formatCount(groupSize) : ABSENT),
    },
    {
      title: 'A trial',
      numeric: true,
      width: '96px',
      cell: ({ groupSize, plannedNs }) => `${groupSize === 0 ? 'up to ' : ''}${formatSpan(plannedNs)}`,
    },
  ];
  return <Table label="Expansion" rows={rows} columns={columns} rowKey={({ number }) => number} />;
}

export function ExpansionPanel({ preview }: { preview?: Preview }): ReactNode {
  const [chosen, setChosen] = useState<'combinations' | 'commands'>('combinations');
  if (!preview?.overview) {
    return (
      <Panel title="Expansion" className="grow" flush>
        {preview ? (
          <EmptyState icon="campaigns" title="Nothing to expand yet">
            The combinations and their total time appear once the text has no errors.
          </EmptyState>
        ) : (
          <Loading />
        )}
      </Panel>
    );
  }
  const { overview, steps } = preview;
  const budget = overview.untilConclusive;
  const mostNs =
    budget &&
    Math.max(
      overview.plannedNs,
      Math.min(budget.maxNs ?? Infinity, (overview.plannedNs / overview.trials) * budget.maxTrials),
    );
  const commands = (
    <>
      Commands and files <Badge tone={steps.some(({ sudo }) => sudo) ? 'bad' : 'warning'}>{steps.length}</Badge>
    </>
  );
  const tabs = [
    { value: 'combinations' as const, label: 'Expansion' },
    ...(steps.length > 0 ? [{ value: 'commands' as const, label: commands }] : []),
  ];
  const tab = steps.length > 0 ? chosen : 'combinations';
  return (
    <>
      <Stats>
        <Stat label="Combinations" value={formatCount(overview.combinations.length)} />
        <Stat
          label="Trials of each"
          value={formatCount(overview.trials)}
          note={budget && `up to ${formatCount(budget.maxTrials)}`}
        />
        <Stat label="Points" value={formatCount(overview.pointCount)} note={budget && 'at least'} />
        <Stat
          label="Duration"
          value={formatSpan(overview.plannedNs)}
          note={mostNs ? `up to ${formatSpan(mostNs)}` : 'without set-up'}
        />
      </Stats>
      <div className="panel grow">
        <Tabs label="What it will do" tabs={tabs} value={tab} onChange={setChosen}>
          {tab === 'combinations' ? (
            <Combinations overview={overview} />
          ) : (
            <div className="campaign-scroll">
              <Steps steps={steps} />
            </div>
          )}
        </Tabs>
      </div>
    </>
  );
}
