import type { ReactNode } from 'react';
import type { Campaigns } from '../../../src-shared/api/campaigns.ts';
import { historyRows } from '../../parts/records/history-rows.ts';
import { RecordTable } from '../../parts/records/record-table.tsx';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { navigate } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { ProblemList } from '../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { QueuePanel } from './queue-panel.tsx';

const MOST_LATEST = 5;

const newButton = (
  <Button variant="primary" icon="add" onClick={() => navigate('campaigns', { path: ['new'] })}>
    New campaign
  </Button>
);

const allCampaigns = (
  <Button variant="quiet" onClick={() => navigate('results', { query: { kind: 'campaign' } })}>
    All results
  </Button>
);

function Latest({ queued }: { queued: readonly string[] }): ReactNode {
  return (
    <Loaded query={useQuery('records.list')}>
      {({ records }) => {
        const past = historyRows(records).filter(({ kind, id }) => kind === 'campaign' && !queued.includes(id));
        return past.length === 0 ? (
          <EmptyState icon="campaigns" title="No campaign has ended yet">
            A campaign runs an experiment over a range of settings, several times each, and plots the results with their
            intervals.
          </EmptyState>
        ) : (
          <RecordTable label="Latest campaigns" rows={past.slice(0, MOST_LATEST)} />
        );
      }}
    </Loaded>
  );
}

function Lists({ campaigns }: { campaigns: Campaigns }): ReactNode {
  const queued = campaigns.queue.entries.map(({ id }) => id);
  return (
    <div className="campaign-body">
      <ProblemList problems={campaigns.problems} />
      <Warnings texts={campaigns.unreadable.map(({ message }) => message)} />
      <QueuePanel campaigns={campaigns} />
      <Panel title="Latest campaigns" actions={allCampaigns} className="grow" flush>
        {/* Asked for again as the queue changes, since another process that runs it sends no events. */}
        <Latest key={queued.join()} queued={queued} />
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
