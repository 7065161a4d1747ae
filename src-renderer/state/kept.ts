// What the user has typed or chosen outlasts the screen and a reload. Each tab has its own, so none undoes another's.
import { create, type StoreApi, type UseBoundStore } from 'zustand';

export function keptStore<State extends object>(name: string, initial: State): UseBoundStore<StoreApi<State>> {
  const store = create<State>(() => ({
    ...initial,
    ...(JSON.parse(sessionStorage.getItem(name) ?? '{}') as Partial<State>),
  }));
  store.subscribe((state) => {
    try {
      sessionStorage.setItem(name, JSON.stringify(state));
    } catch {
      // It is too large to keep, and an older state must not come back in its place.
      sessionStorage.removeItem(name);
    }
  });
  return store;
}

const useValues = keptStore<Record<string, unknown>>('values', {});

/** As `useState`, for a value that JSON can hold. Setting `undefined` forgets it. */
export function useKept<Value>(key: string, initial: Value): [Value, (value: Value | undefined) => void] {
  const kept = useValues((values) => values[key]) as Value | undefined;
  return [kept === undefined ? initial : kept, (value) => useValues.setState({ [key]: value })];
}

export function copyKept(from: string, to: string): void {
  useValues.setState((values) => ({ [to]: values[from] }));
}

interface Parting<Needed, Spare> {
  needed: Needed;
  /** Left out where the browser has no room for it. */
  spare?: Spare;
}

/** For what is too large to write at each change. Returns what `parting` gave as this tab's last page was left. */
export function keepOverReload<Needed, Spare>(
  name: string,
  parting: () => Parting<Needed, Spare>,
): Parting<Needed, Spare> | null {
  window.addEventListener('pagehide', () => {
    const { needed, spare } = parting();
    // Each throws if it is too large, and leaves what was written before it.
    for (const state of [{ needed }, { needed, spare }]) sessionStorage.setItem(name, JSON.stringify(state));
  });
  const kept = JSON.parse(sessionStorage.getItem(name) ?? 'null') as Parting<Needed, Spare> | null;
  sessionStorage.removeItem(name);
  return kept;
}
