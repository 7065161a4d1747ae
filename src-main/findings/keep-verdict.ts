import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../src-shared/model/problem.ts';
import type { Verdict } from '../../src-shared/model/verdict.ts';
import { readAcceptance } from '../results/acceptance/stored-acceptance.ts';
import { readCheck } from '../results/fabric/stored-check.ts';
import { readRecord } from '../results/history/open-folder.ts';
import { runFiles } from '../results/run-folder.ts';
import { kindIn, layouts, recordFiles } from '../results/store/folders.ts';
import { appendVerdict } from '../results/store/side-files.ts';
import { summaryCsv } from '../results/tables.ts';
import { cannotWrite, replaceFile } from '../storage/files.ts';
import { acceptanceTests } from './acceptance-tests.ts';
import { findingsOfCheck } from './findings.ts';
import { junitXml } from './junit.ts';

/** Keeps it with the record, and brings up to date the files there that state an outcome. */
export async function keepVerdict(folder: string, verdict: Verdict): Promise<void> {
  if (verdict.checks.length === 0) return;
  await appendVerdict(folder, verdict);
  try {
    const own = kindIn(folder) === 'fabric' ? findingsOfCheck(await readCheck(join(folder, layouts.fabric.file))) : [];
    const tests = kindIn(folder) === 'acceptance' ? acceptanceTests(await readAcceptance(folder)) : [];
    await replaceFile(join(folder, recordFiles.junit), [junitXml(verdict, own, tests)]);
    const summary = join(folder, runFiles.summary);
    if (existsSync(summary)) await replaceFile(summary, summaryCsv(await readRecord(folder), verdict));
  } catch (error) {
    throw error instanceof ProblemError ? error : new ProblemError(cannotWrite(folder, error));
  }
}
