import { type ReactNode, useEffect, useState } from 'react';
import type { LiveRun } from '../../../src-shared/api/runs.ts';
import { NS_PER_MS } from '../../../src-shared/common/duration.ts';
import { formatClock, formatNs, formatSpan } from '../../../src-shared/common/units.ts';
import { type Phase, phases } from '../../../src-shared/model/runs/state.ts';
import { useConnection } from '../../platform/connection.ts';
import { useLive } from '../../state/live-store.ts';
import { Icon } from '../../ui/icon.tsx';
import { Spinner } from '../../ui/states.tsx';

const TICK_MS = 250;

const titles: Record<Phase, string> = {
  deploy: 'Deploy',
  quorum: 'Quorum',
  inspect: 'Inspect',
  connect: 'Connect',
  traffic: 'Traffic',
  collect: 'Collect',
};

const endings = {
  finished: { icon: 'good', tone: 'good' },
  failed: { icon: 'bad', tone: 'bad' },
  interrupted: { icon: 'warning', tone: 'warning' },
} as const;

function Countdown({ elapsedMs, plannedMs }: { elapsedMs: number; plannedMs: number }): ReactNode {
  const heardAtMs = useLive((live) => live.heardAtMs);
  const isLost = useConnection((connection) => connection.lost);
  const [nowMs, setNowMs] = useState(0);
  useEffect(() => {
    if (isLost) return undefined;
    const timer = setInterval(() => setNowMs(performance.now()), TICK_MS);
    return () => clearInterval(timer);
  }, [isLost]);
  const doneMs = Math.max(0, Math.min(plannedMs, elapsedMs + Math.max(0, nowMs - heardAtMs)));
  return (
    <>
      <progress aria-label="Traffic" value={doneMs} max={plannedMs} />
      <strong role="timer">{formatClock(Math.ceil((plannedMs - doneMs) / 1000))} left</strong>
    </>
  );
}

export function PhaseStrip({ run }: { run: LiveRun }): ReactNode {
  const { trafficElapsedMs, plannedNs } = run;
  return (
    <ol className="phases" aria-label="Phases">
      {phases.map((phase) => {
        const { state, tookMs = null } = run.phases[phase] ?? {};
        const ending = state && state !== 'started' ? endings[state] : undefined;
        const isTraffic = phase === 'traffic';
        return (
          <li
            key={phase}
            className={phase}
            data-state={state ?? 'waiting'}
            data-tone={ending?.tone}
            aria-current={state === 'started' ? 'step' : undefined}
          >
            {ending ? <Icon name={ending.icon} /> : state ? <Spinner /> : <span className="phase-dot" />}
            {titles[phase]}
            <span className="visually-hidden">{state ?? 'waiting'}</span>
            {tookMs !== null && (
              <span className="muted">
                {tookMs < 1 ? formatNs(tookMs * NS_PER_MS) : formatSpan(Math.round(tookMs) * NS_PER_MS)}
              </span>
            )}
            {isTraffic && trafficElapsedMs !== null && (
              <Countdown elapsedMs={trafficElapsedMs} plannedMs={plannedNs / NS_PER_MS} />
            )}
            {isTraffic && !state && run.outcome === 'running' && <span>{formatSpan(plannedNs)}</span>}
          </li>
        );
      })}
    </ol>
  );
}
