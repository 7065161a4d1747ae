// Which hosts are ticked, by their list's name.
import { keptStore } from '../../state/kept.ts';

const useAllTicks = keptStore<{ ticks: [list: string, hosts: string[]][] }>('host-ticks', { ticks: [] });
const NONE: string[] = [];

export const useTicks = (list: string): string[] =>
  useAllTicks(({ ticks }) => ticks.find(([name]) => name === list)?.[1] ?? NONE);

export function changeTicks(list: string, change: (hosts: string[]) => string[]): void {
  const ticks = new Map(useAllTicks.getState().ticks);
  useAllTicks.setState({ ticks: [...ticks.set(list, change(ticks.get(list) ?? []))] });
}
