// Hosts by adapters. It is small enough to send to a page every second.
import { groupBy } from '../../common/collections.ts';
import {
  type AcceptanceCheck,
  type AcceptanceStatus,
  acceptanceChecks,
  type CheckStatus,
} from '../../model/acceptance/checks.ts';
import type { Acceptance, AcceptedAdapter, AcceptedHost } from '../../model/acceptance/record.ts';
import { slowerOf } from './words.ts';

export const statusLetters = { pass: 'p', fail: 'f', untested: 'u', skipped: 's', 'not-applicable': 'n' } as const;

export interface GridCell {
  device: string;
  status: AcceptanceStatus;
  /** One of `statusLetters` for each check, in their order. */
  checks: string;
  /** Without their units, which are Gb/s and µs. */
  figures: Partial<Record<AcceptanceCheck, string>>;
}

export interface GridRow extends Pick<AcceptedHost, 'host' | 'group' | 'status' | 'reason'> {
  /** One for each column. */
  adapters: (GridCell | null)[];
}

export interface AcceptanceGrid {
  columns: string[];
  rows: GridRow[];
}

const statusOfLetter = Object.fromEntries(Object.entries(statusLetters).map(([status, letter]) => [letter, status]));

export function statusIn({ checks }: GridCell, check: AcceptanceCheck): CheckStatus {
  return statusOfLetter[checks.charAt(acceptanceChecks.indexOf(check))] as CheckStatus;
}

const short = (value: number | undefined): string | undefined =>
  value === undefined ? undefined : value >= 100 ? value.toFixed(0) : value.toPrecision(3);

function cellOf({ device, status, checks, figures }: AcceptedAdapter): GridCell {
  return {
    device,
    status,
    checks: acceptanceChecks.map((check) => statusLetters[checks[check].status]).join(''),
    figures: {
      bandwidth: short(slowerOf(figures.sendGbps, figures.receiveGbps)),
      latency: short(figures.latencyNs && figures.latencyNs / 1000),
      gpu: short(figures.gpuGbps),
    },
  };
}

/** Columns are rails, since a lost adapter renumbers the others. An adapter on no rail, or a rail's second, gets one after them. */
export function gridOf({ hosts }: Pick<Acceptance, 'hosts'>): AcceptanceGrid {
  const rails = [...new Set(hosts.flatMap(({ adapters }) => adapters.flatMap(({ rail }) => rail ?? [])))].sort(
    (a, b) => a - b,
  );
  const placed = hosts.map(({ adapters }) => {
    const byRail = groupBy(adapters, ({ rail }) => rail);
    const onRails = rails.map((rail) => byRail.get(rail)?.[0]);
    return [...onRails, ...adapters.filter((one) => !onRails.includes(one))];
  });
  const width = placed.reduce((widest, { length }) => Math.max(widest, length), 0);
  const columns = Array.from({ length: width }, (_, index) =>
    index < rails.length ? `Rail ${rails[index]}` : `Adapter ${index + 1}`,
  );
  const rows = hosts.map(({ host, group, status, reason }, row) => {
    const adapters = columns.map((_, column) => {
      const adapter = placed[row]?.[column];
      return adapter ? cellOf(adapter) : null;
    });
    return { host, group, status, reason, adapters };
  });
  return { columns, rows };
}
