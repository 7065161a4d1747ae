// The flags that judge a record.

import { existsSync } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { inputError } from '../../../../src-shared/model/problem.ts';
import type { CriteriaRequest } from '../../../findings/criteria.ts';
import { nonEmpty } from './run-options.ts';

export interface ThresholdOptions {
  threshold?: string[];
  baseline?: string;
  junit?: string;
}

export function addThresholdOptions(command: Command): Command {
  const collect = (text: string, earlier: string[] = []) => [...earlier, text];
  return command
    .option('--threshold <rule>', "exit 3 unless it holds: 'throughput>=90Gb/s', 'p99<=110%'; may be repeated", collect)
    .option(
      '--baseline <run>',
      "what thresholds in % hold the mean against: a record, or one of a campaign's own values, as in configuration=old",
      nonEmpty,
    );
}

export function addJunitOption(command: Command): Command {
  return command.option('--junit <file>', 'write the verdict as JUnit XML', nonEmpty);
}

/** So that a night's run does not end in a report that cannot be written. */
export async function checkJunitPath({ junit }: ThresholdOptions): Promise<void> {
  if (junit === undefined) return;
  let nearest = resolve(junit);
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  const isFolder = (await stat(nearest)).isDirectory();
  if (isFolder === (nearest === resolve(junit))) {
    throw inputError(`--junit ${junit}: ${nearest} is ${isFolder ? 'a folder' : 'not a folder'}.`);
  }
  await access(nearest, constants.W_OK).catch(() => {
    throw inputError(`--junit ${junit}: you may not write to ${nearest}.`);
  });
}

export function criteriaRequestOf({ threshold: thresholds, baseline }: ThresholdOptions): CriteriaRequest {
  return { thresholds, baseline };
}
