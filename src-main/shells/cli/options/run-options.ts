// The flags of every command that makes runs.
import { type Command, InvalidArgumentError } from 'commander';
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

const unitsNs: Record<string, number> = {
  us: 1e3,
  µs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  min: 60e9,
  h: 3600e9,
  d: 86_400e9,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)\s*(us|µs|ms|min|s|m|h|d)\s*/gy;

/** Such as 500ms, 2s or 1h30m. Undefined for anything else. */
export function durationNsOf(text: string): number | undefined {
  const parts = [...text.trim().matchAll(DURATION_PART)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== text.trim()) return undefined;
  return Math.round(parts.reduce((ns, [, amount, unit]) => ns + Number(amount) * (unitsNs[unit ?? ''] ?? 0), 0));
}

export function experimentTime(text: string): number {
  // A bare number is seconds, as in perftest.
  const ns = durationNsOf(/^[\d.]+$/.test(text) ? `${text}s` : text);
  if (!ns) throw new InvalidArgumentError('Give a time above 0, such as 500ms, 2s or 1m30s.');
  if (ns > LONGEST_DURATION_NS) throw new InvalidArgumentError(`The longest time is ${limits.durationDays} days.`);
  return ns;
}

function seed(text: string): number {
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

export function addRunOptions(command: Command): Command {
  return command
    .option('--time <time>', "replaces each pattern's experiment_time: 500ms, 2s, 1m", experimentTime)
    .option('--out <folder>', "the run's folder, new or empty (default: a new one in the history)", nonEmpty)
    .option('--tag <tag>', 'a word to find the run by; may be repeated', collectTag)
    .option('--seed <number>', "repeats an earlier run's random choices", seed)
    .option('--probes <file>', 'what to measure on the hosts, beside the default probes', nonEmpty)
    .option('--json', "print the run's record as JSON, in place of the summary");
}
