import { type ReactNode, useMemo } from 'react';
import type { Campaigns, OpenedCampaign } from '../../../../src-shared/api/campaigns.ts';
import { counted, formatSpan } from '../../../../src-shared/common/units.ts';
import type { CampaignResults } from '../../../../src-shared/model/campaigns/results.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
import { VerdictView } from '../../../parts/analysis/verdict-view.tsx';
import { DeviceBadge, targetName } from '../../../parts/runs/badges.tsx';
import { showRun } from '../../../parts/runs/run-columns.tsx';
import { RunCause } from '../../../parts/runs/troubles.tsx';
import { download } from '../../../platform/api.ts';
import { useQuery } from '../../../platform/hooks.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { Button } from '../../../ui/button.tsx';
import { Facts } from '../../../ui/facts.tsx';
import { Panel, Screen } from '../../../ui/layout.tsx';
import { Menu } from '../../../ui/menu.tsx';
import { Badge, Notice } from '../../../ui/notice.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { describeCounts, StateBadge, UnderCampaigns } from '../parts.tsx';
import {
  countsOf,
  describePoint,
  hasFailed,
  NowRunning,
  type Point,
  PointStrip,
  useLiveCampaign,
  usePoints,
} from '../points.tsx';
import { cancel, pause, resume } from '../queue-actions.ts';
import { holdUp } from '../queue-panel.tsx';
import { CompareTab } from './compare-tab.tsx';
import { PlotPanel, requestOf } from './plot-panel.tsx';
import { CombinationsTable, PointsTable } from './tables.tsx';

const exportChoices = [
  { format: 'html', label: 'HTML report', note: 'One page with plots and means, to send' },
  { format: 'csv', label: 'CSV', note: 'One tidy table of every trial' },
  { format: 'json', label: 'JSON', note: 'Trials, means, intervals and the verdict' },
] as const;

const entryOf = (id: string, campaigns?: Campaigns) => campaigns?.queue.entries.find((entry) => entry.id === id);

function Actions({ results, campaigns }: { results: CampaignResults; campaigns?: Campaigns }): ReactNode {
  const { id, name, state, combinations } = results;
  const entry = entryOf(id, campaigns);
  const hasMore = combinations.some(({ trials }) =>
    trials.some((one) => ['pending', 'interrupted'].includes(one.state)),
  );
  const mayResume = entry ? entry.paused : campaigns && hasMore && state !== 'running' && state !== 'cancelled';
  const items = exportChoices.map(({ format, ...words }) => ({
    ...words,
    onChoose: () => {
      const against = requestOf(results, useRoute.getState().query).x ?? undefined;
      attempt(() => download('campaigns.export', { id, format, against }));
    },
  }));
  return (
    <>
      {mayResume && (
        <Button icon="play" onClick={() => resume(id)}>
          Resume
        </Button>
      )}
      {entry && !entry.paused && (
        <Button icon="pause" onClick={() => pause(id)}>
          Pause
        </Button>
      )}
      {entry && (
        <Button icon="close" onClick={() => cancel(id, name)}>
          Cancel
        </Button>
      )}
      <Menu label="Export" icon="download" items={items} />
    </>
  );
}

function Failures({ points }: { points: readonly Point[] }): ReactNode {
  const failed = points.filter(hasFailed);
  const [first] = failed;
  if (!first) return null;
  const { runId } = first;
  const actions = runId && (
    <Button variant="quiet" onClick={() => showRun({ id: runId })}>
      Open its run
    </Button>
  );
  return (
    <Notice tone="bad" actions={actions}>
      <strong>
        {counted(failed.length, 'point')} failed, and no mean counts {failed.length === 1 ? 'it' : 'them'}.
      </strong>{' '}
      {failed.length > 1 && 'The first is '}
      {describePoint(first)}: {first.runId ? <RunCause id={first.runId} cause={first.cause} /> : first.cause}
    </Notice>
  );
}

function About({ results }: { results: CampaignResults }): ReactNode {
  const { id, description, target, tags, createdAt, startedAt, endedAt, folder, combinations, trials } = results;
  const facts = [
    ['Description', description],
    ['Hosts', targetName(target)],
    ['Size', `${counted(combinations.length, 'combination')}, ${counted(trials, 'trial')} of each`],
    ['Tags', tags.join(', ')],
    ['Added', localTime(createdAt)],
    ['Started', startedAt && localTime(startedAt)],
    ['Ended', endedAt && localTime(endedAt)],
    ['Id', id],
    ['Folder', folder],
  ] as const;
  return (
    <Panel title="About this campaign">
      <Facts facts={facts.filter(([, text]) => text)} />
    </Panel>
  );
}

function Body({
  opened: { results, verdict },
  campaigns,
}: {
  opened: OpenedCampaign;
  campaigns?: Campaigns;
}): ReactNode {
  const query = useRoute((route) => route.query);
  const live = useLiveCampaign(results.id);
  const points = usePoints(results, live);
  const request = useMemo(() => requestOf(results, query), [results, query]);
  const counts = countsOf(points);
  const entry = entryOf(results.id, campaigns);
  const warned = points.filter(({ warningCount }) => warningCount > 0).length;
  const tabs = [
    { value: 'plot', label: 'Plot' },
    { value: 'points', label: 'Points' },
    ...(verdict ? [{ value: 'thresholds', label: 'Thresholds' }] : []),
    { value: 'compare', label: 'Compare' },
    { value: 'about', label: 'About' },
  ];
  const tab = tabs.find(({ value }) => value === query.tab)?.value ?? 'plot';
  const cause = results.cause ?? entry?.problem;
  return (
    <>
      <section className="campaign-progress" aria-label="Progress">
        <PointStrip points={points} />
        <div className="row">
          <span className="row">
            <span className="muted">Points</span>
            <strong>{describeCounts(counts)}</strong>
          </span>
          {entry?.campaign && <span className="muted">{formatSpan(entry.campaign.remainingNs)} left</span>}
          {warned > 0 && <span className="warned">{counted(warned, 'run')} with warnings</span>}
          <NowRunning points={points} live={live} />
          {entry && campaigns && <span className="warned truncate">{holdUp(campaigns)}</span>}
        </div>
      </section>
      <div className="run-page">
        <Tabs label="Parts of the campaign" tabs={tabs} value={tab} onChange={(value) => setQuery({ tab: value })}>
          <div className="campaign-body">
            {cause && <Notice tone="bad">{cause}</Notice>}
            {(tab === 'plot' || tab === 'points') && <Failures points={points} />}
            {tab === 'plot' && (
              <>
                <PlotPanel results={results} request={request} />
                <div className="panel campaign-means">
                  <CombinationsTable results={results} points={points} plotted={request} />
                </div>
              </>
            )}
            {tab === 'points' && (
              <div className="panel grow">
                <PointsTable results={results} points={points} />
              </div>
            )}
            {tab === 'thresholds' && verdict && <VerdictView verdict={verdict} />}
            {tab === 'compare' && campaigns && (
              <CompareTab id={results.id} campaigns={campaigns.campaigns} passedCount={counts.passedCount} />
            )}
            {tab === 'about' && <About results={results} />}
          </div>
        </Tabs>
      </div>
    </>
  );
}

export function CampaignPage({ id }: { id: string }): ReactNode {
  const query = useQuery('campaigns.open', { id });
  const { value: campaigns } = useQuery('campaigns.list');
  const { results, verdict } = query.value ?? {};
  const detail = results && (
    <>
      <StateBadge state={results.state} paused={entryOf(results.id, campaigns)?.paused} />
      {verdict && (
        <Badge tone={verdict.met ? 'good' : 'bad'} icon={verdict.met ? 'check' : 'close'}>
          Thresholds {verdict.met ? 'met' : 'missed'}
        </Badge>
      )}
      <DeviceBadge devices={results.devices} />
      <span className="muted truncate">on {targetName(results.target)}</span>
    </>
  );
  return (
    <Screen
      title={<UnderCampaigns>{results?.name}</UnderCampaigns>}
      detail={detail}
      actions={results && <Actions results={results} campaigns={campaigns} />}
      flush
    >
      <Loaded query={query}>{(opened) => <Body opened={opened} campaigns={campaigns} />}</Loaded>
    </Screen>
  );
}
