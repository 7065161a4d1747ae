// Adapters' names by their PCI ids. The name in the VPD needs root, and these ids do not.
import type { Adapter } from '../../model/hosts/inventory.ts';

export const products: Record<string, string> = {
  '15b3:1013': 'ConnectX-4',
  '15b3:1015': 'ConnectX-4 Lx',
  '15b3:1017': 'ConnectX-5',
  '15b3:1019': 'ConnectX-5 Ex',
  '15b3:101b': 'ConnectX-6',
  '15b3:101d': 'ConnectX-6 Dx',
  '15b3:101f': 'ConnectX-6 Lx',
  '15b3:1021': 'ConnectX-7',
  '15b3:1023': 'ConnectX-8',
  '15b3:1025': 'ConnectX-9',
  '15b3:a2d6': 'BlueField-2',
  '15b3:a2dc': 'BlueField-3',
  '14e4:1750': 'BCM57508',
  '14e4:1751': 'BCM57504',
  '14e4:1760': 'BCM57608',
};

/** "ConnectX-7 (MT_0000000838)", or as much of that as the host shows. */
export function describeModel({ pciId, board }: Pick<Adapter, 'pciId' | 'board'>): string | undefined {
  const product = pciId && (products[pciId] ?? pciId);
  return product && board ? `${product} (${board})` : (product ?? board);
}
