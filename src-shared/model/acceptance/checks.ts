// The checks of an acceptance. Apart from the record's schema, because a page must not load zod.

/** In the order in which they are made. */
export const acceptanceChecks = [
  'inventory',
  'reachability',
  'bandwidth',
  'latency',
  'gpu',
  'integrity',
  'fabric',
  'collective',
  'burn-in',
] as const;

export type AcceptanceCheck = (typeof acceptanceChecks)[number];

/** Of a host or an adapter. */
export const acceptanceStatuses = ['pass', 'fail', 'untested'] as const;
export type AcceptanceStatus = (typeof acceptanceStatuses)[number];

/** `skipped` was left out by the user. `not-applicable` has nothing to test, as with no GPUs or no burn-in asked for. */
export const checkStatuses = [...acceptanceStatuses, 'skipped', 'not-applicable'] as const;
export type CheckStatus = (typeof checkStatuses)[number];

export const burnInEventLabels = {
  'link-down': 'Link went down',
  'qp-failed': 'QP failed',
  'host-lost': 'Lost',
  'host-restarted': 'Restarted',
  sag: 'Throughput sagged',
  rejoined: 'Rejoined',
  paused: 'Not watched',
} as const;
