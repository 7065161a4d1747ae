import { useCallback, useEffect, useRef } from 'react';
import type { Campaigns, LiveCampaign, OpenedCampaign } from '../../../src-shared/api/campaigns.ts';
import { type Query, useAppEvent, useQuery } from '../../platform/hooks.ts';

/** Another process may be changing or running the queue, and sends no events. */
const POLL_MS = 3000;

/** Asks again on each change, but one question at a time, so that quick changes cannot starve a slow answer. */
function useFresh<Value>(query: Query<Value>, mayChange: boolean): Query<Value> {
  const { value, problems, reload } = query;
  const state = useRef<'asking' | 'stale' | 'fresh'>('asking');
  const refresh = useCallback(() => {
    if (state.current === 'fresh') reload();
    state.current = state.current === 'fresh' ? 'asking' : 'stale';
  }, [reload]);
  const answer = value ?? problems[0];
  useEffect(() => {
    if (answer === undefined) return;
    const isStale = state.current === 'stale';
    state.current = 'fresh';
    if (isStale) refresh();
  }, [answer, refresh]);
  useEffect(() => {
    const timer = mayChange ? setInterval(refresh, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [mayChange, refresh]);
  useAppEvent('campaigns.changed', refresh);
  return query;
}

export function useCampaigns(): Query<Campaigns> {
  return useFresh(useQuery('campaigns.list'), true);
}

export function useCampaign(id: string): Query<OpenedCampaign> {
  const query = useQuery('campaigns.open', { id });
  const state = query.value?.results.state;
  return useFresh(query, state === 'running' || state === 'waiting' || state === 'interrupted');
}

/** Null unless this app is running that campaign. */
export function useLiveCampaign(id: string): LiveCampaign | null {
  const { value, reload } = useQuery('campaigns.live');
  useAppEvent('campaigns.progress', reload);
  return value?.id === id ? value : null;
}
