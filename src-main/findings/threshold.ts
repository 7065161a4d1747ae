// One threshold, such as `throughput >= 90Gb/s`, `pattern1.p99 < 20us` or `throughput >= 95% where size=64`.

import {
  readGbps,
  readNumber,
  readOpsPerSecond,
  readPercentage,
  readTimeNs,
} from '../../src-shared/common/quantities.ts';
import { formatCount } from '../../src-shared/common/units.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { type ResultChoice, resultKinds, resultNames, type Unit } from '../../src-shared/model/runs/figures.ts';
import { campaignLimits } from '../experiment/limits.ts';
import { closestName, quoted } from '../experiment/syntax/wording.ts';

export interface Threshold extends ResultChoice {
  text: string;
  operator: '>=' | '>' | '<=' | '<';
  /** In the result's unit, or if relative as a multiple of the baseline's figure. */
  amount: number;
  isRelative: boolean;
  /** Limits it to the combinations of a campaign that have these values. */
  where: Record<string, string>;
}

const readers: Record<Unit, { read: (text: string) => number | undefined; fitting: string }> = {
  'Gb/s': { read: readGbps, fitting: 'kb/s, Mb/s, Gb/s or Tb/s' },
  'op/s': { read: readOpsPerSecond, fitting: 'op/s, kop/s or Mop/s' },
  ns: { read: readTimeNs, fitting: 'ns, us, ms or s' },
  count: { read: readNumber, fitting: 'a bare number' },
};
const EXAMPLES = `Write one such as 'throughput>=90Gb/s', 'p99<=20us' or 'throughput>=95%', in quotes for the shell.`;

/** `p99`, or `pattern2.p99`. */
export function parseChoice(text: string): ResultChoice {
  const [, pattern, name = text] = /^pattern(\d+)\.(.*)$/.exec(text) ?? [];
  const result = resultNames.find((known) => known === name);
  if (result) return { result, patternId: pattern === undefined ? null : Number(pattern) };
  const closest = closestName(name, resultNames);
  const remedy = `${closest ? `Did you mean ${closest}? ` : ''}The results are ${resultNames.join(', ')}.`;
  throw inputError(`There is no result named ${quoted(name)}.`, remedy);
}

export function parseThreshold(written: string): Threshold {
  const text = written.trim();
  if (text.length > campaignLimits.thresholdLength)
    throw inputError(
      `The threshold ${quoted(text)} is longer than ${formatCount(campaignLimits.thresholdLength)} characters.`,
    );
  const [rule = '', ...clauses] = text.split(/\s+where\s+/);
  const conditions = clauses
    .flatMap((clause) => clause.split(/\s+and\s+/))
    .map((one) => /^([^=\s]+)\s*=\s*(.+)$/.exec(one));
  const where = Object.fromEntries(conditions.map((match) => [match?.[1] ?? '', match?.[2] ?? '']));
  if ('' in where || Object.keys(where).length < conditions.length) {
    throw inputError(`In ${quoted(text)}, "where" takes PARAMETER=VALUE, once for each parameter, joined by "and".`);
  }
  const [, name, operator, number = '', unit = ''] =
    /^([^\s<>=]+)\s*([<>]=?)\s*([\d.]+)\s*([^\s\d.].*)?$/.exec(rule) ?? [];
  if (!name || readNumber(number) === undefined) throw inputError(`${quoted(text)} is not a threshold.`, EXAMPLES);
  const choice = parseChoice(name);
  const { read, fitting } = readers[resultKinds[choice.result].unit];
  const amount = (unit === '%' ? readPercentage : read)(number + unit);
  if (amount === undefined) {
    throw inputError(
      `The threshold ${quoted(text)} ${unit ? `has a unit that does not fit ${choice.result}` : 'needs a unit'}.`,
      `Give ${fitting}, or % of a baseline.`,
    );
  }
  return { ...choice, text, where, operator: operator as Threshold['operator'], amount, isRelative: unit === '%' };
}

export function checkThresholdCount({ length }: readonly string[]): void {
  if (length > campaignLimits.thresholds)
    throw inputError(
      `There are ${formatCount(length)} thresholds, and the limit is ${formatCount(campaignLimits.thresholds)}.`,
    );
}

export function holds({ operator }: Threshold, value: number, limit: number): boolean {
  if (value === limit) return operator.endsWith('=');
  return operator.startsWith('>') ? value > limit : value < limit;
}
