import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { counted } from '../../../../src-shared/common/units.ts';
import { type AcceptanceCheck, acceptanceChecks } from '../../../../src-shared/model/acceptance/checks.ts';
import { describeProblem, inputError, ProblemError } from '../../../../src-shared/model/problem.ts';
import { targetForRetest } from '../../../automation/retest.ts';
import { oneOf } from '../../../experiment/syntax/wording.ts';
import { criteriaForAcceptance } from '../../../findings/criteria.ts';
import { openRecord } from '../../../results/store/open-record.ts';
import { cannotWrite } from '../../../storage/files.ts';
import { acceptStudy } from '../../../studies/accept/accept-study.ts';
import { burnInLength } from '../../../studies/accept/spec/notations.ts';
import { loadSpecFile } from '../../../studies/accept/spec/read-spec.ts';
import { draftSpecStudy } from '../../../studies/accept/write-spec.ts';
import { conductInTerminal } from '../conclude.ts';
import { exitStatusFor } from '../exit-status.ts';
import { collectTag, experimentTime, nonEmpty, seed } from '../options/run-options.ts';
import { addTargetOptions, type TargetOptions, targetFrom, usableTargetFrom } from '../options/target-options.ts';
import {
  addJunitOption,
  addThresholdOptions,
  checkJunitPath,
  criteriaRequestOf,
  type ThresholdOptions,
} from '../options/thresholds.ts';
import { printJson } from '../views/judging-view.ts';
import { say } from '../views/terminal-text.ts';
import { concludeCheck } from './fabric.ts';

interface AcceptOptions extends TargetOptions, ThresholdOptions {
  burnIn?: number;
  skip?: AcceptanceCheck[];
  retest?: string;
  writeSpec?: string;
  time?: number;
  seed?: number;
  out?: string;
  tag?: string[];
  json?: boolean;
}

const ONLY_FOR_TESTING = ['burnIn', 'skip', 'retest', 'time', 'seed', 'out', 'tag', 'threshold', 'baseline', 'junit'];

function collectChecks(text: string, earlier: AcceptanceCheck[] = []): AcceptanceCheck[] {
  const named = text.split(',').map((word) => {
    const check = acceptanceChecks.find((one) => one === word.trim().toLowerCase());
    if (check) return check;
    throw new InvalidArgumentError(`Give ${oneOf(acceptanceChecks)}.`);
  });
  return [...earlier, ...named];
}

function burnInTime(text: string): number {
  const ns = burnInLength.read(text);
  if (ns) return ns;
  throw new InvalidArgumentError(`Give ${burnInLength.needs}.`);
}

/** A spec that someone has corrected is never written over. */
async function writeSpec(path: string, options: AcceptOptions): Promise<void> {
  if (existsSync(path)) throw inputError(`${path} is there already.`, 'Name a new file for the draft.');
  if (!existsSync(dirname(path))) throw inputError(`There is no folder ${dirname(path)} to write the draft in.`);
  const { text, hostCount, problems } = await conductInTerminal(draftSpecStudy(await usableTargetFrom(options)));
  await writeFile(path, text, { flag: 'wx' }).catch((error: unknown) =>
    Promise.reject(new ProblemError(cannotWrite(path, error))),
  );
  for (const problem of problems) say(describeProblem(problem));
  if (options.json) printJson({ file: path, hostCount, problems });
  else
    say(`Wrote ${path} from what ${counted(hostCount, 'host')} had. Check it against the order. Nothing was tested.`);
  process.exitCode = exitStatusFor(problems);
}

async function accept(specName: string | undefined, options: AcceptOptions): Promise<void> {
  if (options.writeSpec !== undefined) {
    if (specName !== undefined) throw inputError('--write-spec drafts a spec, and so takes none.');
    return writeSpec(options.writeSpec, options);
  }
  await checkJunitPath(options);
  const earlier = options.retest === undefined ? undefined : await openRecord(options.retest, ['acceptance']);
  const study = acceptStudy({
    spec: specName === undefined ? undefined : { name: specName, limits: await loadSpecFile(specName) },
    target: earlier ? await targetForRetest(earlier, await targetFrom(options)) : await usableTargetFrom(options),
    retests: earlier?.acceptance,
    burnInNs: options.burnIn,
    skipped: options.skip,
    timeNs: options.time,
    seed: options.seed,
    tags: options.tag,
    criteria: await criteriaForAcceptance(criteriaRequestOf(options)),
  });
  process.exitCode = await concludeCheck(study, options, {}, 'acceptance');
}

export function addAcceptCommand(program: Command): void {
  const command = program
    .command('accept')
    .summary('test every host and adapter of a delivery, and give a sheet to sign')
    .description(
      'Test every host and adapter, and give each a verdict: pass, fail or untested. --device is "rails" unless given. The exit status is 3 if anything fails, and otherwise 1 if anything is untested.',
    )
    .argument('[spec]', 'what the hosts are held to (default: the majority, and their own ceilings)', nonEmpty)
    .option(
      '--burn-in <time>',
      "after the other checks, keep every port loaded for this long, such as 8h (default: the spec's, or none)",
      burnInTime,
    )
    .option('--skip <check>', `leave out ${oneOf(acceptanceChecks)}; takes a list, and may be repeated`, collectChecks)
    .option(
      '--retest <id>',
      'test only what failed or was untested in this acceptance, or in "last", with partners that passed, and give the merged sheet',
      nonEmpty,
    )
    .addOption(
      new Option('--write-spec <file>', 'draft a spec from what the hosts have, and test nothing')
        .argParser(nonEmpty)
        .conflicts(ONLY_FOR_TESTING),
    );
  addJunitOption(addThresholdOptions(addTargetOptions(command)))
    .option('--time <time>', 'the window of each measurement of bandwidth (default: 1s)', experimentTime)
    .option('--seed <number>', "repeats an earlier acceptance's flow labels and partners", seed)
    .option('--out <folder>', 'a new or empty folder that gets the JSON, CSV and HTML files too', nonEmpty)
    .option('--tag <tag>', 'a word to find the acceptance by; may be repeated', collectTag)
    .option('--json', 'print JSON in place of text')
    .action(accept);
}
