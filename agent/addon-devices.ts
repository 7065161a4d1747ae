import type { VerbsAdapter, VerbsPort } from '../proto/hosts/inventory.ts';

/** GIDs come without their written address, which TypeScript adds. */
export type ListedPort = Omit<VerbsPort, 'gids'> & { gids: Omit<VerbsPort['gids'][number], 'address'>[] };
export type ListedAdapter = Omit<VerbsAdapter, 'ports'> & { ports: ListedPort[] };

/** The part of the addon that the inventory needs. */
export interface AdapterLister {
  /** Rejects if the verbs library cannot be loaded, or with an `errno` if the kernel has no RDMA support. */
  listAdapters(): Promise<ListedAdapter[]>;
  /** The cores that this process may run on. */
  allowedCores(): number[];
}
