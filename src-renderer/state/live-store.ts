// The run that main started last. Updates bring only what is new, and a page that has missed one asks for the whole.
import { create } from 'zustand';
import type { LiveSnapshot } from '../../src-shared/api/runs.ts';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { extended, NO_SERIES } from '../../src-shared/model/runs/thin-series.ts';
import { call, subscribe } from '../platform/api.ts';
import { useConnection } from '../platform/connection.ts';

interface LiveState extends LiveSnapshot {
  isKnown: boolean;
  problems: readonly Problem[];
  /** When `run` came, on this page's clock. */
  heardAtMs: number;
}

export const useLive = create<LiveState>(() => ({
  sequence: -1,
  run: null,
  series: NO_SERIES,
  isKnown: false,
  problems: [],
  heardAtMs: 0,
}));

function take({ sequence, run, series }: LiveSnapshot): void {
  const before = useLive.getState().run;
  // What has not changed keeps its identity, so that the charts are not drawn again for it.
  const kept = <Part>(old: Part, fresh: Part): Part => (JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh);
  const parts = run &&
    before && { patterns: kept(before.patterns, run.patterns), followers: kept(before.followers, run.followers) };
  useLive.setState({
    sequence,
    run: run && { ...run, ...parts },
    series,
    isKnown: true,
    problems: [],
    heardAtMs: performance.now(),
  });
}

/** Never rejects. */
export async function rejoin(): Promise<void> {
  try {
    const snapshot = await call('runs.live');
    if (snapshot.sequence >= useLive.getState().sequence) take(snapshot);
  } catch (error) {
    useLive.setState({ problems: problemsOf(error) });
  }
}

subscribe('runs.progress', ({ sequence, run, points }) => {
  const known = useLive.getState();
  if (sequence <= known.sequence) return;
  if (sequence > known.sequence + 1 || !known.isKnown) return void rejoin();
  take({ sequence, run, series: extended(run.id === known.run?.id ? known.series : NO_SERIES, points) });
});
useConnection.subscribe(({ generation }, before) => generation !== before.generation && void rejoin());
void rejoin();
