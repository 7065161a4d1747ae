import type { Problem } from '../../../src-shared/model/problem.ts';

export const ExitStatus = { passed: 0, failed: 1, badInput: 2, missedThreshold: 3, interrupted: 130 } as const;

export function exitStatusFor(problems: readonly Problem[]): number {
  if (problems.length === 0) return ExitStatus.passed;
  if (problems.some(({ kind }) => kind === 'interrupted')) return ExitStatus.interrupted;
  return problems.every(({ kind }) => kind === 'input') ? ExitStatus.badInput : ExitStatus.failed;
}
