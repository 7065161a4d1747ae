// The one place where an outcome and a verdict become words.

import { listSome } from '../common/many-hosts.ts';
import { counted } from '../common/units.ts';
import type { CheckHeading } from '../model/fabric/check.ts';
import { isDoubt } from '../model/probes/port-checks.ts';
import { describeProblem, type Problem } from '../model/problem.ts';
import type { Caveats, Standing } from '../model/records.ts';
import type { RunRecord } from '../model/runs/record.ts';
import type { Check, Verdict } from '../model/verdict.ts';
import { isStraggling } from './collective-facts.ts';
import { checksWith, describeCheck, describeVerdict } from './verdict-words.ts';

const states = {
  running: { status: 'running', text: 'Running' },
  waiting: { status: 'untested', text: 'Waiting' },
  passed: { status: 'pass', text: 'Passed' },
  failed: { status: 'fail', text: 'Failed' },
  interrupted: { status: 'untested', text: 'Interrupted' },
  cancelled: { status: 'untested', text: 'Cancelled' },
} as const;

function describeMisses(missed: readonly Check[]): string {
  const [first] = missed;
  if (!first) return '';
  const more = missed.length > 1 ? ` ${missed.length - 1} more missed too.` : '';
  return `${`${first.threshold}${first.subject && ` at ${first.subject}`}: ${describeCheck(first)}`}${more}`;
}

/** `own` is how the work itself ended. */
export function judgedStanding(own: Standing, verdict: Verdict | null | undefined): Standing {
  if (!verdict || verdict.checks.length === 0) return own;
  const missed = checksWith('fail', verdict);
  const words = missed.length > 0 ? describeMisses(missed) : `${describeVerdict(verdict)}.`;
  const detail = [own.detail, words].filter(Boolean).join(' ');
  if (missed.length > 0) {
    const count = missed.length === 1 ? 'a threshold' : `${missed.length} thresholds`;
    const hosts = [...new Set(missed.flatMap(({ missedBy = [] }) => missedBy.map(({ host }) => host)))];
    return {
      status: 'fail',
      text: own.status === 'pass' ? `Missed ${count}` : `${own.text}, and missed ${count}`,
      detail,
      ...(hosts.length > 0 && { missedBy: hosts }),
    };
  }
  if (own.status !== 'pass') return { ...own, detail };
  if (verdict.checks.some(({ undecided }) => undecided)) return { status: 'untested', text: 'Inconclusive', detail };
  if (!verdict.met) return { status: 'untested', text: 'Thresholds untested', detail };
  if (verdict.checks.some(({ conclusive }) => conclusive === false))
    return { ...own, text: `${own.text}, but not conclusively`, detail };
  return { ...own, detail };
}

const told = (warning: Problem | undefined): string | undefined =>
  warning &&
  describeProblem({
    ...warning,
    host: warning.hosts?.length ? listSome(warning.hosts) : warning.host,
    remedy: undefined,
  });

/** Why a run's figures cannot be right, if its ports' counters or ceilings say so. */
export function doubtOf({ warnings }: { warnings: readonly Problem[] }): string | undefined {
  return told(warnings.find(isDoubt));
}

/** The adapter or flow of a shape that is far slower than its like. */
function slowPathOf({ warnings }: { warnings: readonly Problem[] }): string | undefined {
  return (
    told(warnings.find(({ code }) => code === 'adapter-stands-apart')) ??
    warnings.find(({ code }) => code === 'flow-stands-apart')?.message
  );
}

/** What holds up a run's collective, if anything does. */
export function stragglerOf({ warnings }: { warnings: readonly Problem[] }): string | undefined {
  return warnings.find(isStraggling)?.message;
}

/** The hosts and ports that were asked for and not used, as in "2 ports on gpu07". */
export function leftOutOf({ warnings }: { warnings: readonly Problem[] }): string | undefined {
  return [...new Set(warnings.flatMap(({ values }) => values?.leftOut ?? []))].join(' and ') || undefined;
}

/** A pass covers only what was tested, and says so in the same line. */
export function leavingOut(standing: Standing, leftOut: string | undefined): Standing {
  return standing.status === 'pass' && leftOut
    ? { ...standing, text: `${standing.text}, leaving out ${leftOut}` }
    : standing;
}

/** Of a run by its outcome, or of a campaign by its state. With a `doubt` or a `straggler`, it has not plainly passed. */
export function standingOf(
  state: keyof typeof states,
  verdict?: Verdict | null,
  doubt?: string,
  straggler?: string,
): Standing {
  if (state === 'passed' && doubt === undefined && straggler !== undefined)
    return judgedStanding({ status: 'warn', text: 'Straggler found', detail: straggler }, verdict);
  const isDoubted = state === 'passed' && doubt !== undefined;
  return judgedStanding(
    isDoubted ? { status: 'warn', text: 'Figures in doubt', detail: doubt } : { ...states[state], detail: null },
    verdict,
  );
}

export function caveatsOf(run: { warnings: readonly Problem[] }): Caveats {
  return { doubt: doubtOf(run), straggler: stragglerOf(run), slowPath: slowPathOf(run), leftOut: leftOutOf(run) };
}

export function standingWith(
  state: keyof typeof states,
  { doubt, straggler, slowPath, leftOut }: Caveats,
  verdict?: Verdict | null,
): Standing {
  const standing = leavingOut(standingOf(state, verdict, doubt, straggler), leftOut);
  if (standing.status !== 'pass' || !slowPath) return standing;
  const detail = [slowPath, standing.detail].filter(Boolean).join(' ');
  return { ...standing, text: `${standing.text}, but a path is slow`, detail };
}

export function standingOfCampaign(
  campaign: Caveats & { state: keyof typeof states },
  verdict?: Verdict | null,
): Standing {
  return standingWith(campaign.state, campaign, verdict);
}

export function standingOfRun(run: Pick<RunRecord, 'outcome' | 'warnings'>, verdict?: Verdict | null): Standing {
  return standingWith(run.outcome, caveatsOf(run), verdict);
}

/** What follows a standing on the terminal's last line. */
export function withWarnings({ status, text }: Standing, count: number): string {
  if (status !== 'pass' || count === 0) return '';
  return `${text === states.passed.text ? '' : ','} with ${counted(count, 'warning')}`;
}

export function standingOfCheck({
  state,
  status,
  headline,
  leftOut,
}: Pick<CheckHeading, 'state' | 'status' | 'headline' | 'leftOut'>): Standing {
  if (status === 'suspects') return { status: 'fail', text: 'Suspects found', detail: headline };
  if (status === 'healthy') return leavingOut({ status: 'pass', text: 'Healthy', detail: headline }, leftOut);
  if (state !== 'finished') return { ...states[state], detail: status && headline };
  return { status: 'untested', text: 'Inconclusive', detail: headline };
}

export const tones = { pass: 'good', warn: 'warning', fail: 'bad', untested: 'warning', running: 'warning' } as const;
