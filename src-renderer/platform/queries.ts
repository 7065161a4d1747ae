// Main's answers, kept while something shows them, and what makes each out of date.
import { keepPreviousData, notifyManager, QueryClient, type QueryFilters } from '@tanstack/react-query';
import type { ArgsOf, CallName, ResultOf } from '../../src-shared/api/api.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { subscribe } from './api.ts';
import { useConnection } from './connection.ts';

/** A refusal is an answer too, so that it stays in sight while the question is asked again. */
export interface Answer<Name extends CallName> {
  value?: ResultOf<Name>;
  problems?: readonly Problem[];
}

/** Another process may be changing or running the queue, and sends no events. */
const POLL_MS = 3000;

// An event's change is drawn before the answer that follows it, with no moment of the old value between.
notifyManager.setScheduler(queueMicrotask);

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      // Other processes change the files, so an answer is never kept for a later visit.
      gcTime: 0,
      // Main is reachable whatever the browser thinks of the network.
      networkMode: 'always',
      refetchOnWindowFocus: false,
      structuralSharing: false,
    },
  },
});

/**
 * An answer that is on its way may be from before the change, so it is waited for and asked for again. To drop it
 * would let quick changes starve a slow answer.
 */
export function refreshAll(filters?: QueryFilters): void {
  for (const { queryKey, state } of queries.getQueryCache().findAll(filters)) {
    const ask = (): Promise<void> =>
      queries.invalidateQueries({ queryKey, exact: true, refetchType: 'all' }, { cancelRefetch: false });
    void (state.fetchStatus === 'fetching' ? ask().then(ask) : ask());
  }
}

function refresh<Name extends CallName>(name: Name, args?: Partial<ArgsOf<Name>>): void {
  refreshAll({ queryKey: args ? [name, args] : [name] });
}

useConnection.subscribe(({ generation }, before) => generation !== before.generation && refreshAll());
// The user may be back from a terminal, where they made a run or changed a list.
window.addEventListener('focus', () => {
  for (const name of ['records.list', 'hosts.lists', 'hosts.list', 'experiments.library'] as const) refresh(name);
});

subscribe('app.activitiesChanged', () => {
  refresh('app.activities');
  refresh('records.list');
  refreshAll({
    queryKey: ['runs.open'],
    predicate: ({ state }) => (state.data as Answer<'runs.open'> | undefined)?.value?.record.outcome === 'running',
  });
});
subscribe('records.changed', () => {
  refresh('accept.open');
  for (const name of [
    'records.list',
    'runs.open',
    'fabric.open',
    'sizes.open',
    'search.open',
    'analysis.verdict',
  ] as const)
    refresh(name);
});
subscribe('experiments.libraryChanged', () => refresh('experiments.library'));
subscribe('hosts.listsChanged', () => {
  refresh('hosts.lists');
  refresh('hosts.takenOut');
});
subscribe('hosts.listChanged', ({ name, hosts }) => {
  queries.setQueryData<Answer<'hosts.list'>>(['hosts.list', { name }], (old) => old && { value: hosts });
});
subscribe('hosts.visitChanged', ({ list }) => refresh('hosts.visit', { list }));
subscribe('hosts.questionsChanged', () => {
  refresh('hosts.questions');
  refresh('hosts.notices');
});
subscribe('probes.changed', ({ id }) => refresh('probes.view', { id }));
subscribe('fabric.listChanged', () => refresh('fabric.list'));
subscribe('fabric.checkChanged', ({ id }) => refresh('fabric.open', { id }));
subscribe('accept.changed', ({ id }) => {
  refresh('accept.open', { id });
  refresh('accept.host', { id });
});
subscribe('campaigns.progress', () => refresh('campaigns.live'));
subscribe('campaigns.changed', () => {
  refresh('records.list');
  refresh('campaigns.list');
  refresh('campaigns.open');
});

queries.setQueryDefaults(['campaigns.list'], { refetchInterval: POLL_MS });
// The form must not flicker while its size is typed.
queries.setQueryDefaults(['sizes.preview'], { placeholderData: keepPreviousData });
queries.setQueryDefaults(['sizes.open'], {
  refetchInterval: ({ state }) =>
    (state.data as Answer<'sizes.open'> | undefined)?.value?.sweep.outcome === 'running' && POLL_MS,
});
queries.setQueryDefaults(['search.open'], {
  refetchInterval: ({ state }) =>
    (state.data as Answer<'search.open'> | undefined)?.value?.search.outcome === 'running' && POLL_MS,
});
queries.setQueryDefaults(['campaigns.open'], {
  refetchInterval({ state }) {
    const now = (state.data as Answer<'campaigns.open'> | undefined)?.value?.results.state;
    return (now === 'running' || now === 'waiting' || now === 'interrupted') && POLL_MS;
  },
});
queries.setQueryDefaults(['accept.checkSpec'], { placeholderData: keepPreviousData });
queries.setQueryDefaults(['accept.open'], {
  refetchInterval: ({ state }) =>
    (state.data as Answer<'accept.open'> | undefined)?.value?.state === 'running' && POLL_MS,
});
queries.setQueryDefaults(['fabric.list'], { refetchInterval: POLL_MS });
queries.setQueryDefaults(['fabric.open'], {
  refetchInterval: ({ state }) =>
    (state.data as Answer<'fabric.open'> | undefined)?.value?.check.state === 'running' && POLL_MS,
});
