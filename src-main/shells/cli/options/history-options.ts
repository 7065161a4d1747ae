// The flags that choose runs, stretches of time and combinations.

import { parse } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { NS_PER_MS } from '../../../../src-shared/common/duration.ts';
import { readRunTimeNs, readTimeNs } from '../../../../src-shared/common/quantities.ts';
import type { Span } from '../../../../src-shared/common/time-spans.ts';
import type { RunFilter } from '../../../../src-shared/model/runs/history.ts';
import { type RunOutcome, runRecordSchema } from '../../../../src-shared/model/runs/record.ts';
import { collectTag, nonEmpty } from './run-options.ts';

export const RESULTS_ARGUMENT =
  'a run, size sweep, load search, campaign or fabric check: its id or the start of it, its folder, "last", "last-campaign" or "last-fabric"; or an exported file';
const DATE_AND_TIME = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** A bare date is a local day, of which `edge` picks the start or the end. */
export function instantMs(text: string, edge: 'start' | 'end'): number {
  const agoNs = readTimeNs(text);
  if (agoNs !== undefined) return Date.now() - agoNs / NS_PER_MS;
  const [, year, month, day, time, zone = ''] = DATE_AND_TIME.exec(text.trim()) ?? [];
  const dayAt = (later: number) => new Date(Number(year), Number(month) - 1, Number(day) + later);
  const ms = time ? Date.parse(`${year}-${month}-${day}T${time}${zone}`) : dayAt(edge === 'end' ? 1 : 0).getTime();
  if (Number.isNaN(ms) || dayAt(0).getMonth() !== Number(month) - 1) {
    throw new InvalidArgumentError(
      'Give a date such as 2026-03-14, a time such as "2026-03-14 09:30", or an age such as 2h or 7d.',
    );
  }
  return ms;
}

export interface FilterOptions {
  tag?: string[];
  outcome?: RunOutcome;
  experiment?: string;
}

export function addFilterOptions(command: Command): Command {
  // A run is named after its config's file.
  const nameOf = (text: string) =>
    /\.(textpb|txtpb|textproto|pbtxt|json)$/.test(text) ? parse(text).name : nonEmpty(text);
  return command
    .option('--tag <tag>', 'only runs with this tag; may be repeated', collectTag)
    .addOption(
      new Option('--outcome <outcome>', 'only runs that ended so').choices(runRecordSchema.shape.outcome.options),
    )
    .option('--experiment <name>', "only runs of this experiment: its name, its file, or its config's digest", nameOf);
}

export function filterFrom({ tag: tags, outcome, experiment }: FilterOptions): RunFilter {
  return { tags, outcome, experiment };
}

export function timeRange(text: string): Span | 'steady' {
  if (text === 'steady') return text;
  const ends = text.split('..').map((end) => end.trim());
  const nsOf = (end: string | undefined, open: number) => (end ? readRunTimeNs(end) : open);
  const [startNs, endNs] = [nsOf(ends[0], Number.NEGATIVE_INFINITY), nsOf(ends[1], Number.POSITIVE_INFINITY)];
  if (ends.length !== 2 || text.includes('...') || startNs === undefined || endNs === undefined) {
    throw new InvalidArgumentError('Give "steady", or a range such as 2s..8s, 30s.. or ..1m.');
  }
  if (endNs <= startNs) throw new InvalidArgumentError('It must end after it starts.');
  return { startNs, endNs };
}

export function collectWhere(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('Give PARAMETER=VALUE.');
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} has been given a value already.`);
  return { ...earlier, [name]: value };
}
