import type { VerbsAdapter, VerbsPort } from '../src-shared/model/hosts/inventory.ts';

export type ListedPort = Omit<VerbsPort, 'gids'> & {
  /** They come without their written address, which TypeScript adds. */
  gids: Omit<VerbsPort['gids'][number], 'address'>[];
  /** ibv_port_attr.active_speed. */
  speedCode: number;
};
export type ListedAdapter = Omit<VerbsAdapter, 'ports'> & { ports: ListedPort[] };

/** The part of the addon that the inventory needs. */
export interface AdapterLister {
  /** Rejects if the verbs library cannot be loaded, or with an `errno` if the kernel has no RDMA support. */
  listAdapters(): Promise<ListedAdapter[]>;
  /** Whether the adapter, its provider and the kernel can register a dma-buf. */
  takesDmaBuf(adapter: string): Promise<boolean>;
  /** The cores that this process may run on. */
  allowedCores(): number[];
}
