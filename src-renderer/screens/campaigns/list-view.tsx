import type { ReactNode } from 'react';
import type { Campaigns, ListedCampaign } from '../../../src-shared/api/campaigns.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { StandingBadge, targetName } from '../../parts/runs/badges.tsx';
import { textColumn } from '../../parts/runs/columns.ts';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { navigate } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { Badge, ProblemList } from '../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { describeCounts, Meter } from './parts.tsx';
import { QueuePanel } from './queue-panel.tsx';

const columns: Column<ListedCampaign>[] = [
  {
    title: 'Campaign',
    width: 'minmax(170px, 2fr)',
    sortBy: ({ name }) => name,
    cell: ({ name, description, tags }) => (
      <span className="run-name" title={description}>
        <strong className="truncate">{name}</strong>
        {tags.slice(0, 3).map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
      </span>
    ),
  },
  {
    title: 'Outcome',
    width: '176px',
    sortBy: ({ standing }) => standing.text,
    cell: ({ standing }) => <StandingBadge standing={standing} />,
  },
  {
    title: 'Points',
    width: 'minmax(204px, 1.2fr)',
    sortBy: ({ pointCount }) => pointCount,
    cell: (campaign) => (
      <span className="row">
        <Meter {...campaign} />
        {describeCounts(campaign)}
      </span>
    ),
  },
  textColumn('Varies', ({ parameters }) => parameters.join(', '), 'minmax(110px, 2fr)'),
  textColumn('Hosts', ({ target }) => targetName(target), 'minmax(110px, 1fr)'),
  textColumn('Added', ({ createdAt }) => localTime(createdAt).slice(0, 16), '142px'),
];

const newButton = (
  <Button variant="primary" icon="add" onClick={() => navigate('campaigns', { path: ['new'] })}>
    New campaign
  </Button>
);

function Lists({ campaigns }: { campaigns: Campaigns }): ReactNode {
  const queued = new Set(campaigns.queue.entries.map(({ id }) => id));
  const past = campaigns.campaigns.filter(({ id }) => !queued.has(id));
  const empty = (
    <EmptyState icon="campaigns" title="No campaign has ended yet">
      A campaign runs an experiment over a range of settings, several times each, and plots the results with their
      intervals.
    </EmptyState>
  );
  return (
    <div className="campaign-body">
      <ProblemList problems={campaigns.problems} />
      <Warnings texts={campaigns.unreadable.map(({ message }) => message)} />
      <QueuePanel campaigns={campaigns} />
      <Panel title="History" className="grow" flush>
        {past.length === 0 ? (
          empty
        ) : (
          <Table
            label="Campaigns"
            rows={past}
            columns={columns}
            rowKey={({ id }) => id}
            rowHeightPx={34}
            onActivate={({ id }) => navigate('campaigns', { path: [id] })}
          />
        )}
      </Panel>
    </div>
  );
}

export function ListView(): ReactNode {
  return (
    <Screen title="Campaigns" actions={newButton} flush>
      <Loaded query={useQuery('campaigns.list')}>{(campaigns) => <Lists campaigns={campaigns} />}</Loaded>
    </Screen>
  );
}
