// A campaign's points, and how far it has come.

import { type ReactNode, useMemo } from 'react';
import type { LiveCampaign, OpenedCampaign } from '../../../src-shared/api/campaigns.ts';
import type { CombinationResults, TrialResults } from '../../../src-shared/model/campaigns/results.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { Standing } from '../../../src-shared/model/records.ts';
import type { Phase } from '../../../src-shared/model/runs/state.ts';
import { standingOf, tones } from '../../../src-shared/presentation/standing.ts';
import { useQuery } from '../../platform/hooks.ts';
import { hrefTo } from '../../state/router.ts';
import { causeInAppWords, inAppWords } from '../../ui/app-words.ts';
import { Spinner } from '../../ui/states.tsx';
import { type Counts, Meter, states } from './parts.tsx';

const MOST_CELLS = 400;

const doings: Record<Phase, string> = {
  deploy: 'deploying',
  quorum: 'joining',
  inspect: 'inspecting',
  connect: 'connecting',
  traffic: 'measuring',
  collect: 'collecting',
};

export type Point = TrialResults &
  Pick<CombinationResults, 'combination' | 'label' | 'values'> & {
    number: number;
    /** Set if it missed a threshold, had a straggler, or its figures are in doubt. */
    miss: Standing | undefined;
  };

/** In the order of running. The record says `running` only once the hosts are reached, and `live` at once. */
export function usePoints({ results: { combinations }, misses }: OpenedCampaign, live: LiveCampaign | null): Point[] {
  const current = live?.pointNumber;
  return useMemo(
    () =>
      combinations
        .flatMap(({ trials, combination, label, values }) =>
          trials.map((trial): Point => {
            const number = (trial.trial - 1) * combinations.length + combination;
            const isDue = trial.state === 'pending' || trial.state === 'interrupted';
            const state = isDue && number === current ? 'running' : trial.state;
            return {
              ...trial,
              combination,
              label,
              values,
              number,
              state,
              cause: causeInAppWords(trial),
              miss:
                misses[trial.runId ?? ''] ??
                (trial.doubt || trial.straggler ? standingOf('passed', null, trial.doubt, trial.straggler) : undefined),
            };
          }),
        )
        .sort((a, b) => a.number - b.number),
    [combinations, misses, current],
  );
}

export const hasFailed = ({ state }: Point): boolean => state === 'failed' || state === 'unreadable';

export function countsOf(points: readonly Point[]): Counts {
  const passedCount = points.filter(({ state }) => state === 'passed').length;
  return { pointCount: points.length, passedCount, failedCount: points.filter(hasFailed).length };
}

export const describePoint = ({ label, trial }: Point): string => `${label && `${label}, `}trial ${trial}`;

/** A cell for each point, which leads to its run. The Points table has the same for the keyboard. */
export function PointStrip({ points }: { points: readonly Point[] }): ReactNode {
  if (points.length > MOST_CELLS) return <Meter {...countsOf(points)} />;
  return (
    <div className="point-strip" aria-hidden="true">
      {points.map((point) => (
        <a
          key={point.number}
          tabIndex={-1}
          href={point.runId ? hrefTo('results', { path: [point.runId] }) : undefined}
          data-state={point.state}
          data-tone={point.miss ? tones[point.miss.status] : states[point.state].tone}
          title={`${describePoint(point)}: ${point.cause ?? point.miss?.detail ?? states[point.state].label}`}
        />
      ))}
    </div>
  );
}

export function NowRunning({ points, live }: { points: readonly Point[]; live: LiveCampaign | null }): ReactNode {
  const point = points.find(({ state }) => state === 'running');
  if (!point && !live) return null;
  const note = live?.problem ? describeProblem(inAppWords(live.problem)) : undefined;
  return (
    <span className="row grow">
      <Spinner />
      <span className="truncate" title={note}>
        {point ? describePoint(point) : 'Between points'}
        {live?.phase && <span className="muted"> · {doings[live.phase]}</span>}
        {note && <span className="warned"> · {note}</span>}
      </span>
    </span>
  );
}

/** Null unless this app is running that campaign. */
export function useLiveCampaign(id: string): LiveCampaign | null {
  const { value } = useQuery('campaigns.live');
  return value?.id === id ? value : null;
}
