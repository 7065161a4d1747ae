// Reads from any record's warnings which hosts it went without.

import { hostsOf } from '../common/many-hosts.ts';
import type { Problem } from './problem.ts';

export function isAbsence({ code }: Pick<Problem, 'code'>): boolean {
  return code === 'host-excluded' || code === 'host-skipped';
}

/** Those that were excluded, and those that failed and were skipped. */
export function absentHostsOf({ warnings }: { warnings: readonly Problem[] }): string[] {
  return [...new Set(warnings.filter(isAbsence).flatMap(hostsOf))];
}
