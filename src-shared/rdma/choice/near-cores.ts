import type { Adapter, Inventory } from '../../model/hosts/inventory.ts';

function rangesIn(list: string): { first: number; last: number }[] {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => ({
    first: Number(first),
    last: Number(last),
  }));
}

/** The cores in a kernel list such as "0-15,32-47". */
export function parseCoreList(list: string): number[] {
  return rangesIn(list).flatMap(({ first, last }) =>
    Array.from({ length: last - first + 1 }, (_, offset) => first + offset),
  );
}

/** Those of the allowed cores that are on the adapter's NUMA node. Undefined if the host does not say. */
export function allowedNearCores({ cores }: Inventory, { nearCoreList }: Adapter): number[] | undefined {
  if (nearCoreList === undefined) return undefined;
  const ranges = rangesIn(nearCoreList);
  return cores.filter((core) => ranges.some(({ first, last }) => core >= first && core <= last));
}
