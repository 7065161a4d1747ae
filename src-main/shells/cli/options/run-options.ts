// The flags of every command that makes runs.

import { type Command, InvalidArgumentError } from 'commander';
import { readRunTimeNs } from '../../../../src-shared/common/quantities.ts';
import { LONGEST_DURATION_NS, limits } from '../../../experiment/limits.ts';
import { MAX_SEED } from '../../../results/record/recorded-run.ts';

export interface RunOptions {
  /** In nanoseconds. */
  time?: number;
  out?: string;
  tag?: string[];
  seed?: number;
  /** A file's path. */
  probes?: string;
  json?: boolean;
}

export function experimentTime(text: string): number {
  const ns = Math.round(readRunTimeNs(text) ?? 0);
  if (!ns) throw new InvalidArgumentError('Give a time above 0, such as 500ms, 2s or 1m30s.');
  if (ns > LONGEST_DURATION_NS) throw new InvalidArgumentError(`The longest time is ${limits.durationDays} days.`);
  return ns;
}

export function seed(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_SEED) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 0 to ${MAX_SEED}.`);
}

export function nonEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It cannot be empty.');
  return text;
}

export function collectTag(tag: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(tag)];
}

export function addRunOptions(
  command: Command,
  timeHelp = "replaces each pattern's experiment_time: 500ms, 2s, 1m",
): Command {
  return command
    .option('--time <time>', timeHelp, experimentTime)
    .option('--out <folder>', "the run's folder, new or empty (default: a new one in the history)", nonEmpty)
    .option('--tag <tag>', 'a word to find the run by; may be repeated', collectTag)
    .option('--seed <number>', "repeats an earlier run's random choices", seed)
    .option('--probes <file>', 'what to measure on the hosts, beside the default probes', nonEmpty)
    .option('--json', "print the run's record as JSON, in place of the summary");
}
