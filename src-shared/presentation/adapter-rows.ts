// The words for the rows by host and adapter, the same in the terminal, the app and reports.

import type { AdapterRow } from '../model/runs/record.ts';

export const ADAPTER_ROWS_TITLE = 'Hosts and adapters, slowest first';

export function apartLabel({ apart }: AdapterRow): string | null {
  return apart && (apart === 'adapter' ? 'stands apart' : 'on a slow flow');
}

/** Followers on this computer all have one host, so they go by their aliases. */
export function hostLabel({ alias, host, device }: AdapterRow): string {
  return alias === `${host}/${device}` ? host : alias;
}
