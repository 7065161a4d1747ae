import { type ReactNode, useMemo } from 'react';
import type { Campaigns, OpenedCampaign } from '../../../../src-shared/api/campaigns.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import type { CampaignResults } from '../../../../src-shared/model/campaigns/results.ts';
import { standingOfCampaign } from '../../../../src-shared/presentation/standing.ts';
import { thresholdsWord } from '../../../../src-shared/presentation/verdict-words.ts';
import { VerdictView } from '../../../parts/analysis/verdict-view.tsx';
import {
  type ExportChoice,
  listedId,
  RecordActions,
  RecordNote,
  WHOLE_RECORD,
} from '../../../parts/records/record-actions.tsx';
import { DeviceBadge, StandingBadge, StandingNotice, targetName } from '../../../parts/runs/badges.tsx';
import { showRun } from '../../../parts/runs/run-columns.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { causeInAppWords } from '../../../ui/app-words.ts';
import { Button } from '../../../ui/button.tsx';
import { Screen } from '../../../ui/layout.tsx';
import { Badge, Notice } from '../../../ui/notice.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
import { describeCounts, StateBadge, timeLeft, UnderCampaigns } from '../parts.tsx';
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
import { cancel, pause, resume, runFailedAgain } from '../queue-actions.ts';
import { ConsentNotice, holdUp, troubleOf } from '../queue-panel.tsx';
import { AboutTab } from './about-tab.tsx';
import { CompareTab } from './compare-tab.tsx';
import { PlotPanel, requestOf } from './plot-panel.tsx';
import { CombinationsTable, PointsTable } from './tables.tsx';

const exportChoices: ExportChoice[] = [
  { format: 'html', label: 'HTML report', note: 'One page with plots and means, to send' },
  { format: 'csv', label: 'CSV', note: 'One tidy table of every trial' },
  { format: 'csv', table: 'means', label: 'Means, as CSV', note: 'What the plots draw, with the intervals' },
  WHOLE_RECORD,
  { format: 'json', label: 'JSON: results', note: 'Trials, means, intervals and the verdict' },
];

const entryOf = (id: string, campaigns?: Campaigns) => campaigns?.queue.entries.find((entry) => entry.id === id);

function Actions({
  id,
  results,
  campaigns,
}: {
  id: string;
  results: CampaignResults;
  campaigns?: Campaigns;
}): ReactNode {
  const entry = entryOf(id, campaigns);
  const against =
    requestOf(
      results,
      useRoute((route) => route.query),
    ).x ?? undefined;
  return (
    <>
      {entry?.paused && (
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
        <Button icon="close" onClick={() => cancel(id, results.name)}>
          Cancel
        </Button>
      )}
      <RecordActions
        id={id}
        exports={exportChoices.map((choice) => ({ ...choice, against }))}
        isQueued={!campaigns || entry !== undefined}
      />
    </>
  );
}

/** `onAgain` is absent while the campaign cannot be started. */
function Failures({ points, onAgain }: { points: readonly Point[]; onAgain?: () => void }): ReactNode {
  const failed = points.filter(hasFailed);
  const [first] = failed;
  if (!first) return null;
  const { runId } = first;
  const actions = (
    <>
      {runId && (
        <Button variant="quiet" onClick={() => showRun({ id: runId })}>
          Open its run
        </Button>
      )}
      {onAgain && failed.some(({ state }) => state === 'failed') && (
        <Button icon="refresh" title="The points that passed are kept" onClick={onAgain}>
          Run failed points again
        </Button>
      )}
    </>
  );
  return (
    <Notice tone="bad" actions={actions}>
      <strong>
        {counted(failed.length, 'point')} failed, and no mean counts {failed.length === 1 ? 'it' : 'them'}.
      </strong>{' '}
      {failed.length > 1 && 'The first is '}
      {describePoint(first)}: {first.cause}
    </Notice>
  );
}

function Body({ id, opened, campaigns }: { id: string; opened: OpenedCampaign; campaigns?: Campaigns }): ReactNode {
  const { results, verdict } = opened;
  const query = useRoute((route) => route.query);
  const live = useLiveCampaign(id);
  const points = usePoints(opened, live);
  const request = useMemo(() => requestOf(results, query), [results, query]);
  const counts = countsOf(points);
  const entry = entryOf(id, campaigns);
  const isIdle =
    !entry && campaigns?.campaigns.some((one) => one.id === id && ['failed', 'interrupted'].includes(one.state));
  const warned = points.filter(({ warningCount }) => warningCount > 0).length;
  const tabs = [
    { value: 'plot', label: 'Plot' },
    { value: 'points', label: 'Points' },
    ...(verdict ? [{ value: 'thresholds', label: 'Thresholds' }] : []),
    { value: 'compare', label: 'Compare' },
    { value: 'about', label: 'About' },
  ];
  const tab = tabs.find(({ value }) => value === query.tab)?.value ?? 'plot';
  const cause = causeInAppWords(results) ?? (entry && campaigns && troubleOf(entry, campaigns));
  const standing = standingOfCampaign(results, verdict);
  return (
    <>
      <section className="campaign-progress" aria-label="Progress">
        <PointStrip points={points} />
        <div className="row">
          <span className="row">
            <span className="muted">Points</span>
            <strong>{describeCounts(counts)}</strong>
          </span>
          {entry?.campaign && <span className="muted">{timeLeft(entry.campaign)}</span>}
          {warned > 0 && <span className="warned">{counted(warned, 'run')} with warnings</span>}
          <NowRunning points={points} live={live} />
          {entry && campaigns && <span className="warned truncate">{holdUp(campaigns)}</span>}
        </div>
      </section>
      <div className="run-page">
        <Tabs label="Parts of the campaign" tabs={tabs} value={tab} onChange={(value) => setQuery({ tab: value })}>
          <div className="campaign-body">
            <RecordNote note={results.note} />
            {campaigns && <ConsentNotice id={id} campaigns={campaigns} />}
            {tab !== 'thresholds' && <StandingNotice standing={standing} />}
            {cause && <Notice tone="bad">{cause}</Notice>}
            {(tab === 'plot' || tab === 'points') && (
              <Failures points={points} onAgain={isIdle ? () => runFailedAgain(id) : undefined} />
            )}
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
              <CompareTab id={id} opened={opened} campaigns={campaigns.campaigns} passedCount={counts.passedCount} />
            )}
            {tab === 'about' && <AboutTab id={id} results={results} />}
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
  const listed = results ? listedId(id, results) : id;
  const standing = results && standingOfCampaign(results, verdict);
  const isPaused = entryOf(listed, campaigns)?.paused;
  const detail = results && standing && (
    <>
      {isPaused && <StateBadge state={results.state} paused />}
      {(!isPaused || standing.status === 'fail') && <StandingBadge standing={standing} />}
      {thresholdsWord(verdict ?? null) === 'met' && (
        <Badge tone="good" icon="check">
          Thresholds met
        </Badge>
      )}
      <DeviceBadge devices={results.devices} />
      <span className="muted truncate" title={targetName(results.target)}>
        on {targetName(results.target)}
      </span>
    </>
  );
  return (
    <Screen
      title={<UnderCampaigns>{results?.name}</UnderCampaigns>}
      detail={detail}
      actions={results && <Actions id={listed} results={results} campaigns={campaigns} />}
      flush
    >
      <Loaded query={query}>{(opened) => <Body id={listed} opened={opened} campaigns={campaigns} />}</Loaded>
    </Screen>
  );
}
