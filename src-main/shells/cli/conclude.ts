// A study in the terminal, from its start to the exit status.

import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isAbsence } from '../../../src-shared/model/absent-hosts.ts';
import type { Finding } from '../../../src-shared/model/finding.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { acceptanceTests } from '../../findings/acceptance-tests.ts';
import { findingsOf } from '../../findings/findings.ts';
import { NO_CRITERIA, verdictOn } from '../../findings/judge.ts';
import { junitXml } from '../../findings/junit.ts';
import { judgedOf } from '../../findings/subjects.ts';
import { judgementOf, leaveExports, recordJson } from '../../reports/export-record.ts';
import type { StoredRecord } from '../../results/store/open-record.ts';
import type { Conclusion, Planned } from '../../studies/study.ts';
import { exitStatusOf } from './exit-status.ts';
import { interruptSignal } from './interrupt.ts';
import { save } from './options/output-file.ts';
import { terminalPrompter } from './terminal-prompter.ts';
import { unblockTerminal } from './unblocked-terminal.ts';
import { jsonOf, printCampaignSummary } from './views/campaign-view.ts';
import { progressView } from './views/progress-view.ts';
import { printAfterSizes, printAfterSteps, printRecord } from './views/record-view.ts';
import { printableJson, say } from './views/terminal-text.ts';

export interface OutputOptions {
  json?: boolean;
  junit?: string;
}

/** A size sweep's rows are printed as they finish, so its command must say whether standard output is kept for JSON. */
export async function conductInTerminal<Result>(study: Planned<Result>, { json }: OutputOptions = {}): Promise<Result> {
  const view = progressView(json ? process.stderr : process.stdout);
  // Loaded only now, because gRPC is slow to start.
  const { conduct } = await import('../../studies/conduct.ts');
  const restoreTerminal = unblockTerminal();
  return conduct(study, {
    signal: interruptSignal(),
    prompter: terminalPrompter(view.keep),
    onEvent: view.onEvent,
  })
    .finally(view.close)
    .finally(restoreTerminal);
}

export async function writeJunit(path: string, record: StoredRecord, verdict: Verdict): Promise<void> {
  // If this fails, so does the write, which says why.
  await mkdir(dirname(path), { recursive: true }).catch(() => {});
  const findings = findingsOf(record, null).flatMap((finding): Finding | [] =>
    isDoubt(finding) || isAbsence(finding)
      ? { ...finding, status: 'untested' }
      : record.kind === 'fabric' || finding.code === 'no-load-holds'
        ? finding
        : [],
  );
  const xml =
    record.kind === 'acceptance'
      ? junitXml(verdict, [], acceptanceTests(record.acceptance))
      : junitXml(verdict, findings);
  await save(path, [xml], record.path);
}

/** A campaign that has just run gives its points, where `show` gives its means. */
export async function conclusionJson({ record, verdict }: Conclusion): Promise<object> {
  if (record.kind !== 'campaign') return recordJson(record, verdict);
  return { ...jsonOf(record.campaign), ...(verdict && { verdict }), ...judgementOf(record, verdict) };
}

/** Prints a study that has ended, and returns the exit status that it calls for. `more` is added to its JSON. */
export async function conclude(ended: Conclusion, { json, junit }: OutputOptions, more: object = {}): Promise<number> {
  const { record, verdict } = ended;
  const problems = [...ended.problems, ...(await leaveExports(record))];
  if (json) process.stdout.write(printableJson({ ...(await conclusionJson(ended)), ...more }));
  else if (record.kind === 'campaign') await printCampaignSummary(record.campaign, verdict);
  else if (record.kind === 'search') printAfterSteps(record, verdict);
  else if (record.kind === 'sizes') printAfterSizes(record, verdict);
  else await printRecord(record, verdict);
  const isOnScreen =
    (record.kind === 'run' || record.kind === 'sizes' || record.kind === 'search') &&
    !json &&
    process.stdout.isTTY &&
    process.stderr.isTTY;
  const shown = new Set(isOnScreen ? ended.problems : []);
  for (const problem of problems.filter((one) => !shown.has(one))) say(describeProblem(problem));
  if (junit !== undefined)
    await writeJunit(junit, record, verdict ?? (await verdictOn(await judgedOf(record), NO_CRITERIA)));
  return exitStatusOf({ ...ended, problems });
}
