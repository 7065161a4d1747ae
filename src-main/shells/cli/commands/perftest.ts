// `bw` and `lat`: perftest's tests on all the hosts given, with no file.

import type { Command } from 'commander';
import { formatCount } from '../../../../src-shared/common/units.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import type { PerftestName, PerftestPlan, PerftestRequest } from '../../../experiment/perftest.ts';
import { LARGEST_INT32, planPerftest, postingsOf, qpsOf } from '../../../experiment/perftest.ts';
import { runOrSizesStudy } from '../../../studies/sizes/one-or-several.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import {
  addPerftestAliases,
  addPerftestFlags,
  againstFlag,
  flagHints,
  flagsForBwIn,
  settingsFrom,
} from '../options/perftest-flags.ts';
import { say } from '../views/terminal-text.ts';
import { addShortTestOptions, requestFor, type ShortTestOptions } from './short-test.ts';

const descriptions: Record<PerftestName, string> = {
  bw: 'measure bandwidth, as ib_write_bw does, between all the hosts given',
  lat: 'measure latency, as ib_write_lat does, between all the hosts given',
};

function refuseMisfits(request: PerftestRequest): void {
  const [misfit] = request.test === 'lat' ? flagsForBwIn(request) : [];
  if (misfit) throw inputError(`${misfit} goes with bw only: lat keeps one message in flight, on one QP.`);
  const { test, shape = 'pairs' } = request;
  if (test === 'lat' && shape !== 'pairs' && shape !== 'bisection')
    throw inputError(
      `--shape ${shape} goes with bw only: in lat each adapter has one partner.`,
      'Use --shape pairs or --shape bisection.',
    );
  const { durationNs = Number.POSITIVE_INFINITY, marginNs = 0 } = request;
  if (2 * marginNs >= durationNs) throw inputError('-f must be under half of -D, which has a margin at each end.');
  if ((request.iterations ?? 0) * qpsOf(request) > LARGEST_INT32)
    throw inputError(
      `-n counts on each QP, and all of a sender's together may count ${formatCount(LARGEST_INT32)} at most.`,
    );
}

function sayChoice({ postList, cqMod }: PerftestRequest, { sizes }: PerftestPlan): void {
  const chosen = postingsOf(sizes, (posting) =>
    [!postList && `-l ${posting.postList}`, !cqMod && `-Q ${posting.cqMod}`].filter(Boolean).join(' '),
  );
  if (chosen) say(`Chosen for you: ${chosen}`);
}

async function measure(test: PerftestName, options: ShortTestOptions): Promise<void> {
  const settings = { ...settingsFrom(options), test, timeNs: options.time, mtuBytes: options.mtu };
  refuseMisfits(settings);
  const plan = planPerftest(settings);
  const request = await requestFor(plan, options, againstFlag);
  if (!request) return;
  // A setting may have replaced what was chosen.
  if (!options.set) sayChoice(settings, plan);
  const ended = await conductInTerminal(runOrSizesStudy(request), options);
  process.exitCode = await conclude(ended, options);
  for (const hint of flagHints(ended.problems)) say(hint);
}

export function addPerftestCommands(program: Command): void {
  for (const test of ['bw', 'lat'] as const) {
    const command = addPerftestFlags(program.command(test).description(descriptions[test]), test);
    addPerftestAliases(addShortTestOptions(command)).action((options: ShortTestOptions) => measure(test, options));
  }
}
