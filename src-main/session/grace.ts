// The grace, as people give it.
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { readRunTimeNs } from '../../src-shared/common/quantities.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { LONGEST_GRACE_MS, SHORTEST_GRACE_MS } from '../../src-shared/wire/grace.ts';

export function graceMs(text: string): number {
  const ms = Math.round((readRunTimeNs(text) ?? 0) / NS_PER_MS);
  if (ms >= SHORTEST_GRACE_MS && ms <= LONGEST_GRACE_MS) return ms;
  throw inputError('The grace must be a time from 2s to 24h, such as 90s or 10m.');
}

export function withGrace(target: Target, ms: number | undefined): Target {
  return ms === undefined ? target : { ...target, graceMs: ms };
}
