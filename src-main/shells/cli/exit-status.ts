import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import { standingOfAcceptance } from '../../../src-shared/model/acceptance/standing.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { judgedStanding } from '../../../src-shared/presentation/standing.ts';
import type { Conclusion } from '../../studies/study.ts';

export const ExitStatus = { passed: 0, failed: 1, badInput: 2, missedThreshold: 3, interrupted: 130 } as const;

export function exitStatusFor(problems: readonly Problem[]): number {
  if (problems.length === 0) return ExitStatus.passed;
  if (problems.some(({ kind }) => kind === 'interrupted')) return ExitStatus.interrupted;
  return problems.every(({ kind }) => kind === 'input') ? ExitStatus.badInput : ExitStatus.failed;
}

/** A failure outweighs a missed threshold. What is undecided has not passed, and has missed nothing. */
export function exitStatusOfVerdict({ failure, met, checks }: Verdict): number {
  if (failure !== null) return ExitStatus.failed;
  if (met) return ExitStatus.passed;
  return checks.every((check) => check.met || check.undecided) ? ExitStatus.failed : ExitStatus.missedThreshold;
}

/** What failed outweighs what is untested. */
export function exitStatusOfAcceptance(acceptance: Acceptance, verdict: Verdict | null): number {
  const { status } = judgedStanding(standingOfAcceptance(acceptance), verdict);
  return status === 'fail' ? ExitStatus.missedThreshold : status === 'pass' ? ExitStatus.passed : ExitStatus.failed;
}

export function exitStatusOf({ record, verdict, problems }: Conclusion): number {
  if (record.kind === 'acceptance') {
    if (record.acceptance.state === 'interrupted') return ExitStatus.interrupted;
    const own = exitStatusOfAcceptance(record.acceptance, verdict);
    return own === ExitStatus.missedThreshold ? own : exitStatusFor(problems) || own;
  }
  if (record.kind === 'search') {
    const { outcome, best } = record.search;
    if (outcome === 'interrupted') return ExitStatus.interrupted;
    if (outcome !== 'passed' || problems.length > 0) return exitStatusFor(problems) || ExitStatus.failed;
    return best && verdict ? exitStatusOfVerdict(verdict) : ExitStatus.missedThreshold;
  }
  const state =
    record.kind === 'run'
      ? record.run.record.outcome
      : record.kind === 'campaign'
        ? record.campaign.record.state
        : record.kind === 'sizes'
          ? record.sweep.outcome
          : record.check.state;
  if (state === 'interrupted') return ExitStatus.interrupted;
  if (record.kind === 'fabric' && record.check.verdict?.status === 'suspects') return ExitStatus.missedThreshold;
  const ofFaults = exitStatusFor(problems.filter(({ kind }) => kind !== 'interrupted'));
  if (ofFaults || state === 'failed') return ofFaults || ExitStatus.failed;
  return verdict ? exitStatusOfVerdict(verdict) : ExitStatus.passed;
}
