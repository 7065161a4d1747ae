// The history's filters and ticks are in its address. These are the last, for the ways that lead back to it.
import { keptStore } from './kept.ts';
import { type Route, useRoute } from './router.ts';

export const useHistoryPlace = keptStore<Pick<Route, 'query'>>('history', { query: {} });

function note({ screen, path, query }: Route): void {
  if (screen === 'results' && path.length === 0) useHistoryPlace.setState({ query });
}

note(useRoute.getState());
useRoute.subscribe(note);
