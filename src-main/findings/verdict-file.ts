// The verdicts that are kept in a run's or a campaign's folder.
import { join } from 'node:path';
import * as z from 'zod';
import { formats } from '../../src-shared/model/formats.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { type Verdict, verdictSchema } from '../../src-shared/model/verdict.ts';
import { runFiles } from '../results/run-folder.ts';
import { cannotWrite, replaceFile } from '../storage/files.ts';
import { readJson, writeJson } from '../storage/stored-json.ts';
import { junitXml } from './junit.ts';

const fileSchema = z.object({ verdicts: z.array(verdictSchema) });

async function readVerdicts(folder: string): Promise<Verdict[]> {
  return (await readJson(join(folder, runFiles.verdicts), formats.verdicts, fileSchema))?.verdicts ?? [];
}

/** The latest, or null if these results were never judged. */
export async function readVerdict(folder: string): Promise<Verdict | null> {
  return (await readVerdicts(folder)).at(-1) ?? null;
}

/** Earlier verdicts stay, so that judging again by milder thresholds hides nothing. */
export async function keepVerdict(folder: string, verdict: Verdict): Promise<void> {
  await writeJson(join(folder, runFiles.verdicts), formats.verdicts, {
    verdicts: [...(await readVerdicts(folder)), verdict],
  });
  const path = join(folder, runFiles.junit);
  await replaceFile(path, [junitXml(verdict)]).catch((error: unknown) => {
    throw new ProblemError(cannotWrite(path, error));
  });
}
