// The place is kept in the address, as #/screen/path?query, so that a reload and the Back button keep it.
import { create } from 'zustand';

export interface Route {
  screen: string;
  path: string[];
  query: Record<string, string | undefined>;
}

type Place = Partial<Omit<Route, 'screen'>>;

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function currentRoute(): Route {
  const [, path = '', search] = /^#?([^?]*)(.*)$/.exec(location.hash) ?? [];
  const [screen = 'home', ...rest] = path.split('/').filter(Boolean).map(decoded);
  return { screen, path: rest, query: Object.fromEntries(new URLSearchParams(search)) };
}

export const useRoute = create<Route>(currentRoute);
window.addEventListener('popstate', () => useRoute.setState(currentRoute()));

/** Empty and undefined parameters are left out. */
export function hrefTo(screen: string, { path = [], query = {} }: Place = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const search = new URLSearchParams(given).toString();
  return `#/${[screen, ...path].map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

export function navigate(screen: string, { replace = false, ...place }: Place & { replace?: boolean } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', hrefTo(screen, place));
  useRoute.setState(currentRoute());
}

/** Changes some parameters of this place, such as a tab or a filter, without adding to the Back button's history. */
export function setQuery(changes: Route['query']): void {
  const { screen, path, query } = useRoute.getState();
  navigate(screen, { path, query: { ...query, ...changes }, replace: true });
}
