// A fabric check as a record: begun or resumed, and kept as it goes.

import { randomInt } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { inputError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { judgedOf } from '../../findings/subjects.ts';
import { CheckWriter } from '../../results/fabric/check-writer.ts';
import { canResume, pathsOf, readCheck, type StoredCheck } from '../../results/fabric/stored-check.ts';
import { MAX_SEED } from '../../results/record/recorded-run.ts';
import { claimOn, createFolder, layouts, newRecordId, recordFiles } from '../../results/store/folders.ts';
import { asCheckRecord } from '../../results/store/open-record.ts';
import { labelled, readVerdict, writeTarget } from '../../results/store/side-files.ts';
import { claim } from '../../storage/claims.ts';
import { AnswerLog } from '../answer-log.ts';
import { judgeResult } from '../judge-result.ts';
import type { Conclusion, Planned, Study, StudyContext } from '../study.ts';
import { Checking } from './check.ts';
import { refuseIfTooBrief, refuseIfTooLarge } from './size.ts';

export interface CheckRequest
  extends Pick<FabricCheck, 'quick' | 'timeNs' | 'tags' | 'criteria' | 'seed' | 'oversubscription' | 'buffers'> {
  target: Target;
}

/** Everything but what was asked for. */
function unmeasured(): Omit<FabricCheck, keyof CheckRequest | 'id' | 'startedAt'> {
  const leader = { hostname: hostname(), pid: process.pid };
  return {
    verbslabVersion: VERSION,
    endedAt: null,
    leader,
    state: 'running',
    verdict: null,
    problems: [],
    warnings: [],
    members: [],
    paths: [],
    pathsApart: undefined,
    pathCount: undefined,
    rails: undefined,
    load: undefined,
    areGroupsInferred: undefined,
  };
}

async function* checkInto(
  { folder, check }: StoredCheck,
  writer: CheckWriter,
  target: Target,
  context: StudyContext,
): Study<Conclusion<'fabric'>> {
  context.tell({ type: 'opened', record: { kind: 'fabric', id: check.id, folder } });
  writer.keepSaving();
  yield* new Checking(check, writer, context).run({ place: target, answersIn: folder });
  await writer.end().catch((error: unknown) => check.problems.push(...problemsOf(error)));
  // Only a resumption reads them. If they stay, they only take up room.
  if (!canResume(check)) await rm(join(folder, recordFiles.steps), { force: true }).catch(() => {});
  const record = asCheckRecord({ folder, check: await labelled(folder, writer.kept) });
  // A verdict that was given while it was unfinished must not stand for the whole.
  const criteria = check.criteria ?? (await readVerdict(folder))?.criteria;
  const verdict = criteria ? await judgeResult(folder, await judgedOf(record), criteria, context.tell) : null;
  return { record, verdict, problems: check.problems };
}

export function fabricStudy({ target, ...request }: CheckRequest): Planned<Conclusion<'fabric'>> {
  refuseIfTooBrief(request.timeNs);
  // How many adapters a selection stands for is known only once the hosts have been asked.
  refuseIfTooLarge([target.remote?.hosts.length ?? 0], request.quick);
  return async function* (context) {
    const now = new Date();
    const check = {
      id: newRecordId(now),
      startedAt: now.toISOString(),
      target: target.description,
      ...request,
      seed: request.seed ?? randomInt(MAX_SEED + 1),
      ...unmeasured(),
    };
    const folder = await createFolder('fabric', { id: check.id, out: undefined }, async (first) => {
      await writeTarget(first, target);
      await new CheckWriter({ folder: first, check }).begin();
    });
    return yield* checkInto({ folder, check }, new CheckWriter({ folder, check }), target, context);
  };
}

/** It begins again, and whatever it had measured on the same hosts is replayed. */
export function resumedFabricStudy(folder: string, target: Target): Planned<Conclusion<'fabric'>> {
  return async function* (context) {
    const path = join(folder, layouts.fabric.file);
    const held = await claim(claimOn('fabric', await readCheck(path)));
    try {
      const earlier = await readCheck(path);
      if (!canResume(earlier))
        throw inputError(
          `${earlier.id} ${earlier.state === 'running' ? 'is running' : 'has nothing left to measure'}.`,
        );
      // If its answers cannot be read, the check must stay as it is.
      await AnswerLog.open(folder);
      const message = `This check was resumed at ${localTime(new Date().toISOString())}, so some of its figures may be from before.`;
      const check: FabricCheck = {
        seed: 0,
        ...earlier,
        ...unmeasured(),
        warnings: [{ kind: 'measurement', code: 'resumed', message }],
      };
      // Paths that cannot be read are measured or replayed anew.
      const pathCount = await pathsOf({ folder, check: earlier }).then(
        ({ length }) => length,
        () => 0,
      );
      const writer = new CheckWriter({ folder, check }, pathCount > 0 ? { check: earlier, pathCount } : undefined);
      await (pathCount > 0 ? writer.save() : writer.begin());
      return yield* checkInto({ folder, check }, writer, target, context);
    } finally {
      await held.release();
    }
  };
}
