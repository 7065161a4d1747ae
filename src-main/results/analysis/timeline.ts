import { counted, formatNs } from '../../../src-shared/common/units.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { JournalEntry } from '../../../src-shared/model/runs/history.ts';
import type { Moment, PhaseSpan, RunTimeline } from '../../../src-shared/model/runs/timeline.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { standingOfRun } from '../../../src-shared/presentation/standing.ts';
import { thresholdsWord } from '../../../src-shared/presentation/verdict-words.ts';
import { pace } from '../../storage/pace.ts';
import type { StoredRun } from '../history/stored-run.ts';

const MOST_MOMENTS = 5000;
const MOST_LINES_OF_A_LOG = 50;
const LONGEST_LINE = 500;
// The agent's own words, and those of libibverbs, its providers, Node and the C library.
const ERROR =
  /\b(errors?|fatal|fail(ed|ure|s)?|cannot|could ?n[o']t|unable|denied|refused|abort(ed)?|segmentation fault|killed|timed out)\b/i;
const WARNING = /warn(ing)?\b/i;
const ALL_WELL = /\b(no|0) (errors?|warnings?|failures?)\b|\b(errors?|warnings?|failures?|failed)[:=] ?0\b/gi;
const STAMPED = /^(\d{4}-\d\d-\d\dT[\d:.]+Z) (.*)/;

function phasesOf(journal: readonly JournalEntry[], lengthMs: number): PhaseSpan[] {
  const spans: PhaseSpan[] = [];
  for (const entry of journal) {
    if (entry.kind !== 'phase') continue;
    const {
      phase,
      state,
      elapsedMs,
      sentBytes = null,
      receivedBytes = null,
      waitedMs = null,
      errorClass = null,
    } = entry;
    const facts = { phase, state, sentBytes, receivedBytes, waitedMs, errorClass };
    const open = state === 'started' ? undefined : spans.findLast((span) => span.phase === phase);
    if (open) Object.assign(open, facts, { endMs: elapsedMs });
    else spans.push({ ...facts, startMs: elapsedMs, endMs: state === 'started' ? lengthMs : elapsedMs });
  }
  return spans;
}

/** Null for a kind that a later version added. */
function wordsFor(entry: JournalEntry, aliases: ReadonlyMap<number, string>): [Moment['level'], string] | null {
  switch (entry.kind) {
    case 'run-started':
      return ['info', 'The run started'];
    case 'phase': {
      const cause = entry.problem ? `: ${describeProblem(entry.problem)}` : '';
      const level = entry.state === 'failed' ? 'error' : entry.state === 'interrupted' ? 'warning' : 'info';
      return [level, `Phase ${entry.phase} ${entry.state}${cause}`];
    }
    case 'host':
      return [
        entry.step === 'failed' ? 'error' : 'info',
        `${entry.host}: ${entry.step}${entry.detail ? ` (${entry.detail})` : ''}`,
      ];
    case 'quorum':
      return ['info', `${counted(entry.followerCount, 'follower')} joined`];
    case 'follower':
      return ['info', `${aliases.get(entry.followerId) ?? `follower ${entry.followerId}`}: ${entry.state}`];
    case 'traffic-scheduled':
      return ['info', `${formatNs(entry.plannedNs)} of traffic scheduled`];
    case 'warning':
      return ['warning', describeProblem(entry.warning)];
    case 'run-ended':
      return [entry.outcome === 'failed' ? 'error' : 'info', `The run ended: ${entry.outcome}`];
    default:
      return null;
  }
}

function findingsIn(log: string, text: string, placeOf: (stamp: string) => number | null): Moment[] {
  const found = new Map<string, Moment & { times: number }>();
  for (const line of text.split('\n')) {
    const [, stamp = '', words = line] = STAMPED.exec(line) ?? [];
    const said = words.trim().slice(0, LONGEST_LINE);
    const telling = said.replace(ALL_WELL, '');
    const level = WARNING.test(telling) ? 'warning' : ERROR.test(telling) ? 'error' : null;
    const earlier = found.get(said);
    if (earlier) earlier.times++;
    else if (level) found.set(said, { atMs: placeOf(stamp), level, log, text: said, times: 1 });
  }
  return [...found.values()].map(({ times, ...one }) =>
    times > 1 ? { ...one, text: `${one.text} (${times} times)` } : one,
  );
}

/** The journal, and the lines of the hosts' logs that read like warnings or errors. */
export async function timelineOfRun(run: StoredRun, verdict: Verdict | null = null): Promise<RunTimeline> {
  const journal = await run.journal();
  const lengthMs = journal.at(-1)?.elapsedMs ?? 0;
  const aliases = new Map(run.record.followers.map(({ id, alias }) => [id, alias]));
  const all = journal.flatMap((entry): Moment[] => {
    const words = wordsFor(entry, aliases);
    return words ? [{ atMs: entry.elapsedMs, level: words[0], log: null, text: words[1] }] : [];
  });
  const { text, detail } = standingOfRun(run.record, verdict);
  if (all.length > 0 && thresholdsWord(verdict) === 'missed')
    all.push({ atMs: lengthMs, level: 'error', log: null, text: `${text}. ${detail}` });
  const placeOf = (stamp: string) => {
    const atMs = Date.parse(stamp) - Date.parse(journal[0]?.at ?? '');
    // A journal that has no end says nothing of how long the run went on.
    return atMs >= 0 &&
      (atMs <= lengthMs || (journal.at(-1)?.kind !== 'run-ended' && atMs <= lengthMs + run.record.plannedNs / 1e6))
      ? atMs
      : null;
  };
  let total = all.length;
  for (const name of await run.logNames()) {
    const findings = findingsIn(name, await run.log(name), placeOf);
    total += findings.length;
    all.push(...findings.slice(0, MOST_LINES_OF_A_LOG));
    await pace();
  }
  const moments = all
    .sort((a, b) => Number(a.level === 'info') - Number(b.level === 'info'))
    .slice(0, MOST_MOMENTS)
    .sort((a, b) => (a.atMs ?? Number.MAX_VALUE) - (b.atMs ?? Number.MAX_VALUE));
  const lastMs = moments.reduce((last, { atMs }) => Math.max(last, atMs ?? 0), lengthMs);
  return { lengthMs: lastMs, phases: phasesOf(journal, lastMs), moments, leftOut: total - moments.length };
}
