// An acceptance as a record: begun, retested or resumed, and kept as it goes.
import { randomInt } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { type AcceptanceCheck, acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import type { AcceptanceSpec } from '../../../src-shared/model/acceptance/spec.ts';
import { inputError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import type { Criteria } from '../../../src-shared/model/verdict.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { judgedAcceptance } from '../../findings/subjects.ts';
import { parseThreshold } from '../../findings/threshold.ts';
import {
  AcceptanceWriter,
  readAcceptance,
  readRetested,
  wasCutShort,
  writeRetested,
} from '../../results/acceptance/stored-acceptance.ts';
import { MAX_SEED } from '../../results/record/recorded-run.ts';
import { claimOn, createFolder, newRecordId, recordFiles } from '../../results/store/folders.ts';
import { asAcceptanceRecord } from '../../results/store/open-record.ts';
import { labelled, readVerdict, writeTarget } from '../../results/store/side-files.ts';
import { onRailsByDefault } from '../../session/default-rails.ts';
import { claim } from '../../storage/claims.ts';
import { AnswerLog } from '../answer-log.ts';
import { refuseIfTooBrief, refuseIfTooLarge } from '../fabric/size.ts';
import { judgeResult } from '../judge-result.ts';
import type { Conclusion, Planned, Study, StudyContext } from '../study.ts';
import { Acceptor, type AcceptorSetting } from './acceptor.ts';
import { hostsToRetest } from './retest.ts';

/** In a retest, whatever is left out is as it was. */
export interface AcceptRequest {
  target: Target;
  /** `name` is the file's, as a command would give it. */
  spec?: { name: string | null; limits: AcceptanceSpec } | undefined;
  /** In place of the spec's. */
  burnInNs?: number | undefined;
  skipped?: readonly AcceptanceCheck[] | undefined;
  timeNs?: number | undefined;
  seed?: number | undefined;
  tags?: readonly string[] | undefined;
  criteria?: Criteria | null | undefined;
  retests?: Acceptance | undefined;
}

/** What an acceptance has before it has asked any host. */
function unmeasured(earlier: Acceptance | undefined) {
  const hasPassed = earlier?.hosts.some(({ status }) => status === 'pass');
  return {
    verbslabVersion: VERSION,
    endedAt: null,
    leader: { hostname: hostname(), pid: process.pid },
    state: 'running',
    progress: null,
    limits: [],
    majority: hasPassed ? earlier?.majority : undefined,
    hosts: [],
    findings: [],
    notes: [],
    problems: [],
  } satisfies Partial<Acceptance>;
}

function refuseIfUnfit({ skipped, spec, criteria, timeNs }: Acceptance, { burnInNs, target }: AcceptRequest): void {
  refuseIfTooBrief(timeNs);
  refuseIfTooLarge([target.remote?.hosts.length ?? 0], true);
  if (acceptanceChecks.every((check) => skipped.includes(check) || (check === 'burn-in' && !spec.burnInNs)))
    throw inputError('Every check is left out, so there is nothing to test.');
  if (burnInNs !== undefined && skipped.includes('burn-in'))
    throw inputError('A burn-in is both asked for and left out.');
  for (const text of criteria?.thresholds ?? []) {
    const check = parseThreshold(text).result === 'throughput' ? 'bandwidth' : 'latency';
    if (skipped.includes(check)) throw inputError(`The threshold ${text} needs the ${check} check, which is left out.`);
  }
}

/** The merged sheet states one spec and one set of ports, so the hosts that have passed must have been held to them. */
function refuseIfNoRetest(earlier: Acceptance, { spec, criteria }: Acceptance, { remote, exclude = [] }: Target): void {
  if (earlier.state === 'running') throw inputError(`${earlier.id} is still running.`, 'Retest it once it has ended.');
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  const isSame = isDeepStrictEqual(
    plain([spec, criteria?.thresholds]),
    plain([earlier.spec, earlier.criteria?.thresholds]),
  );
  if (!isSame && earlier.hosts.some(({ status }) => status === 'pass'))
    throw inputError(
      `The hosts that passed ${earlier.id} were held to another spec, burn-in or thresholds, so a retest cannot change those.`,
      'Make a new acceptance of all the hosts.',
    );
  const names = (
    remote?.hosts.length ? remote.hosts.map(({ name }) => name) : earlier.hosts.map(({ host }) => host)
  ).filter((name) => !exclude.includes(name));
  if (hostsToRetest(earlier, names).length === 0)
    throw inputError(`There is nothing to retest: these hosts all passed ${earlier.id}.`);
}

export function newAcceptance(request: AcceptRequest, now = new Date()): Acceptance {
  const { target, spec: given, retests: earlier } = request;
  const limits = given?.limits ?? earlier?.spec ?? {};
  const burnInNs = request.burnInNs ?? limits.burnInNs ?? earlier?.spec.burnInNs;
  const skipped = [...(earlier?.skipped ?? []), ...(request.skipped ?? [])];
  const acceptance: Acceptance = {
    id: newRecordId(now),
    name: earlier ? 'retest' : 'acceptance',
    tags: [...new Set([...(earlier?.tags ?? []), ...(request.tags ?? [])])],
    startedAt: now.toISOString(),
    target: target.description,
    specName: given?.name ?? earlier?.specName ?? null,
    spec: { ...limits, burnInNs },
    // A burn-in that nobody asked for is not left out.
    skipped: acceptanceChecks.filter((check) => skipped.includes(check) && (check !== 'burn-in' || burnInNs)),
    burnIn: earlier?.burnIn ?? null,
    timeNs: request.timeNs ?? earlier?.timeNs ?? NS_PER_SECOND,
    seed: request.seed ?? randomInt(MAX_SEED + 1),
    criteria: request.criteria ?? earlier?.criteria ?? null,
    retestOf: earlier ? [...earlier.retestOf, earlier.id] : [],
    ...unmeasured(earlier),
  };
  refuseIfUnfit(acceptance, request);
  if (earlier) refuseIfNoRetest(earlier, acceptance, target);
  return acceptance;
}

async function* acceptInto(
  folder: string,
  acceptance: Acceptance,
  setting: Omit<AcceptorSetting, 'save'>,
  context: StudyContext,
): Study<Conclusion<'acceptance'>> {
  const writer = new AcceptanceWriter({ folder, acceptance });
  const acceptor = new Acceptor(acceptance, { ...setting, answersIn: folder, save: () => writer.save() }, context);
  await writer.save();
  context.tell({ type: 'opened', record: { kind: 'acceptance', id: acceptance.id, folder } });
  writer.keepSaving();
  yield* acceptor.run();
  await writer.end().catch((error: unknown) => acceptance.problems.push(...problemsOf(error)));
  // Only a resumption reads them. If they stay, they only take up room.
  if (!wasCutShort(acceptance)) await rm(join(folder, recordFiles.steps), { force: true }).catch(() => {});
  const record = asAcceptanceRecord({ folder, acceptance: await labelled(folder, acceptance) });
  // A verdict that was given while it was unfinished must not stand for the whole.
  const criteria = acceptance.criteria ?? (await readVerdict(folder))?.criteria;
  const verdict = criteria
    ? await judgeResult(folder, judgedAcceptance(record.acceptance), criteria, context.tell)
    : null;
  return { record, verdict, problems: acceptance.problems };
}

export function acceptStudy(given: AcceptRequest): Planned<Conclusion<'acceptance'>> {
  const request = { ...given, target: onRailsByDefault(given.target) };
  const { target, retests: earlier } = request;
  const acceptance = newAcceptance(request);
  return async function* (context) {
    const folder = await createFolder('acceptance', { id: acceptance.id, out: undefined }, async (first) => {
      await writeTarget(first, target);
      if (earlier) await writeRetested(first, earlier);
      await new AcceptanceWriter({ folder: first, acceptance }).save();
    });
    return yield* acceptInto(folder, acceptance, { target, earlier }, context);
  };
}

/** It begins again, and whatever it had measured on the same adapters is replayed. */
export function resumedAcceptStudy(folder: string, target: Target): Planned<Conclusion<'acceptance'>> {
  return async function* (context) {
    const held = await claim(claimOn('acceptance', await readAcceptance(folder)));
    try {
      const cutShort = await readAcceptance(folder);
      if (cutShort.state === 'running') throw inputError(`${cutShort.id} is running.`);
      if (!wasCutShort(cutShort))
        throw inputError(`${cutShort.id} ran to its end.`, 'A retest takes the hosts that failed or are untested.');
      // If these cannot be read, the acceptance must stay as it is.
      await AnswerLog.open(folder);
      const earlier = cutShort.retestOf.length > 0 ? await readRetested(folder) : undefined;
      const resumedAt = [...(cutShort.resumedAt ?? []), new Date().toISOString()];
      return yield* acceptInto(
        folder,
        { ...cutShort, ...unmeasured(earlier), resumedAt },
        { target, earlier, cutShort },
        context,
      );
    } finally {
      await held.release();
    }
  };
}
