import type { Adapter, Inventory } from '../../model/hosts/inventory.ts';

/** The cores in a kernel list such as "0-15,32-47". */
export function parseCoreList(list: string): number[] {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, offset) => Number(first) + offset),
  );
}

/** Those of the allowed cores that are on the adapter's NUMA node. Undefined if the host does not say. */
export function allowedNearCores({ cores }: Inventory, { nearCoreList }: Adapter): number[] | undefined {
  if (nearCoreList === undefined) return undefined;
  const near = new Set(parseCoreList(nearCoreList));
  return cores.filter((core) => near.has(core));
}
