// One threshold, such as `throughput >= 90Gb/s`, `pattern1.p99 < 20us` or `throughput >= 95% where size=64`.

import { formatCount } from '../../src-shared/common/units.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { type ResultChoice, resultKinds, resultNames, type Unit } from '../../src-shared/model/runs/figures.ts';
import { campaignLimits } from '../experiment/limits.ts';
import { closestName, oneOf, quoted } from '../experiment/syntax/wording.ts';

export interface Threshold extends ResultChoice {
  text: string;
  operator: '>=' | '>' | '<=' | '<';
  /** In the result's unit, or if relative as a multiple of the baseline's figure. */
  amount: number;
  isRelative: boolean;
  /** Limits it to the combinations of a campaign that have these values. */
  where: Record<string, string>;
}

// Powers of ten. Case matters, since GB/s is not Gb/s.
const units: Record<Unit, Record<string, number>> = {
  'Gb/s': { 'Gb/s': 0, 'Mb/s': -3, 'kb/s': -6, 'Tb/s': 3, Gbps: 0, Mbps: -3 },
  'op/s': { 'op/s': 0, 'kop/s': 3, 'Mop/s': 6 },
  ns: { ns: 0, us: 3, µs: 3, ms: 6, s: 9 },
  count: { '': 0 },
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
  const [, name, operator, number, unit = ''] =
    /^([^\s<>=]+)\s*([<>]=?)\s*(\d+(?:\.\d+)?|\.\d+)\s*([^\s\d.]\S*)?$/.exec(rule) ?? [];
  if (!name || !Number.isFinite(Number(number))) throw inputError(`${quoted(text)} is not a threshold.`, EXAMPLES);
  const choice = parseChoice(name);
  const own = units[resultKinds[choice.result].unit];
  const power = new Map(Object.entries({ ...own, '%': -2 })).get(unit);
  if (power === undefined) {
    const fitting = '' in own ? 'a bare number' : oneOf(Object.keys(own));
    throw inputError(
      `The threshold ${quoted(text)} ${unit ? `has a unit that does not fit ${choice.result}` : 'needs a unit'}.`,
      `Give ${fitting}, or % of a baseline.`,
    );
  }
  const amount = Number(`${number}e${power}`);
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
