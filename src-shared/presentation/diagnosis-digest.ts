// A diagnosis in words, the same in the terminal, the app and reports.
import { listSome } from '../common/many-hosts.ts';
import type { Problem } from '../model/problem.ts';

/** Hosts that are alike share a row, so that 64 take little more room than one. Null is what a host does not show. */
export interface DigestTable {
  title: string;
  columns: string[];
  rows: (string | null)[][];
}

export type Remark = Omit<Problem, 'kind'>;

export interface DiagnosisDigest {
  /** One without rows is there only if that is worth saying. */
  tables: DigestTable[];
  differences: { property: string; groups: { value: string; hosts: string; odd: boolean }[] }[];
  notes: Remark[];
  warnings: Remark[];
  problems: Remark[];
  /** Those that lack a rail. */
  shortHosts: string[];
}

/** For the line that gives the verdict. Empty if every host has its rails. */
export function describeShortHosts({ shortHosts }: DiagnosisDigest): string {
  if (shortHosts.length === 0) return '';
  return `${listSome(shortHosts)} ${shortHosts.length === 1 ? 'is' : 'are'} not on every rail.`;
}
