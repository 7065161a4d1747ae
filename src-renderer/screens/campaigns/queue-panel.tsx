import type { ReactNode } from 'react';
import type { ArgsOf } from '../../../src-shared/api/api.ts';
import type { Campaigns, OpenedCampaign } from '../../../src-shared/api/campaigns.ts';
import { groupBy, sumOf } from '../../../src-shared/common/collections.ts';
import { counted, formatSpan } from '../../../src-shared/common/units.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import { standingOfCampaign } from '../../../src-shared/presentation/standing.ts';
import { StandingBadge, StandingNotice, targetName } from '../../parts/runs/badges.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { hrefTo } from '../../state/router.ts';
import { causeInAppWords, inAppWords } from '../../ui/app-words.ts';
import { Button } from '../../ui/button.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { describeCounts, Meter, StateBadge, timeLeft } from './parts.tsx';
import { NowRunning, PointStrip, useLiveCampaign, usePoints } from './points.tsx';
import { cancel, pause, resume } from './queue-actions.ts';

type Entry = Campaigns['queue']['entries'][number];

interface RowProps {
  entry: Entry;
  /** From 1, among the `laneSize` of its lane. */
  position: number;
  laneSize: number;
  campaigns: Campaigns;
}

function Progress({ opened }: { opened: OpenedCampaign }): ReactNode {
  const live = useLiveCampaign(opened.results.id);
  const points = usePoints(opened, live);
  return (
    <div className="queue-detail">
      <PointStrip points={points} />
      <NowRunning points={points} live={live} />
    </div>
  );
}

function Running({ id }: { id: string }): ReactNode {
  const { value } = useQuery('campaigns.open', { id });
  return value && <Progress opened={value} />;
}

export function troubleOf({ id, problem }: Entry, { troubles }: Campaigns): string | null {
  return problem && (troubles[id]?.map(inAppWords).map(describeProblem).join(' ') ?? problem);
}

export function ConsentNotice({ id, campaigns }: { id: string; campaigns: Campaigns }): ReactNode {
  if (!campaigns.awaitingConsent.includes(id)) return null;
  return (
    <Notice tone="warning" actions={<Button onClick={() => resume(id)}>Review the commands</Button>}>
      It runs commands, and waits until you have seen them.
    </Notice>
  );
}

function Row({ entry, position, laneSize, campaigns }: RowProps): ReactNode {
  const { id, lane, paused, campaign } = entry;
  const standing = campaigns.campaigns.find((one) => one.id === id)?.standing;
  const name = campaign?.name ?? id;
  const move = (place: Omit<ArgsOf<'campaigns.reorder'>, 'id'>) => () =>
    attempt(() => call('campaigns.reorder', { id, ...place }));
  const otherLane = lane === 'normal' ? 'priority' : 'normal';
  const trouble = troubleOf(entry, campaigns) ?? (paused && campaign ? causeInAppWords(campaign) : null);
  return (
    <li aria-label={name}>
      <span className="run-name">
        <a className="truncate" href={hrefTo('campaigns', { path: [id] })}>
          {name}
        </a>
        {campaign && <span className="muted truncate">on {targetName(campaign.target)}</span>}
      </span>
      <span>
        {campaign?.state === 'passed' && !paused ? (
          <StandingBadge standing={standingOfCampaign(campaign)} />
        ) : (
          <StateBadge state={campaign?.state ?? 'unreadable'} paused={paused} />
        )}
      </span>
      <span className="row">
        {campaign && <Meter {...campaign} />}
        {campaign && describeCounts(campaign)}
      </span>
      <span className="muted">{campaign && timeLeft(campaign)}</span>
      <span className="queue-buttons">
        <Button variant="quiet" onClick={move({ lane: otherLane })}>
          To {otherLane}
        </Button>
        <Button
          variant="quiet"
          icon="up"
          label="Move up"
          disabled={position === 1}
          onClick={move({ position: position - 1 })}
        />
        <Button
          variant="quiet"
          icon="down"
          label="Move down"
          disabled={position === laneSize}
          onClick={move({ position: position + 1 })}
        />
        <Button
          variant="quiet"
          icon={paused ? 'play' : 'pause'}
          label={paused ? 'Resume' : 'Pause'}
          onClick={() => (paused ? resume : pause)(id)}
        />
        <Button variant="quiet" icon="close" label="Cancel" onClick={() => cancel(id, name)} />
      </span>
      {campaign?.state === 'running' && <Running id={id} />}
      <ConsentNotice id={id} campaigns={campaigns} />
      {standing?.status === 'fail' && <StandingNotice standing={standing} />}
      {trouble && <Notice tone="bad">{trouble}</Notice>}
    </li>
  );
}

/** Why a queue with work in it is not moving. */
export function holdUp({ queue, waitsFor }: Campaigns): string | null {
  if (queue.paused) return queue.running ? 'The queue pauses when this point ends.' : 'The queue is paused.';
  return waitsFor && !queue.running && queue.entries.length > 0 ? `Waiting for other work: ${waitsFor}` : null;
}

export function QueuePanel({ campaigns }: { campaigns: Campaigns }): ReactNode {
  const { entries, paused } = campaigns.queue;
  const leftNs = sumOf(entries, ({ campaign }) => campaign?.remainingNs ?? 0);
  const detail = (
    <>
      {entries.length > 0 && `${counted(entries.length, 'campaign')}, ${formatSpan(leftNs)} left`}
      <span className="warned truncate" role="status">
        {holdUp(campaigns)}
      </span>
    </>
  );
  const toggle = (
    <Button variant="quiet" icon={paused ? 'play' : 'pause'} onClick={() => (paused ? resume : pause)()}>
      {paused ? 'Resume the queue' : 'Pause the queue'}
    </Button>
  );
  return (
    <Panel title="Queue" className="queue" detail={detail} actions={toggle} flush>
      {entries.length === 0 && <p className="muted">Nothing is waiting.</p>}
      {[...groupBy(entries, ({ lane }) => lane)].map(([lane, own]) => (
        <div key={lane}>
          <h3 className="caption">{lane} lane</h3>
          <ol aria-label={`${lane} lane`}>
            {own.map((entry, index) => (
              <Row key={entry.id} entry={entry} position={index + 1} laneSize={own.length} campaigns={campaigns} />
            ))}
          </ol>
        </div>
      ))}
    </Panel>
  );
}
