// One threshold, such as `throughput >= 90Gb/s`, `pattern1.p99 < 20us` or `throughput >= 95% where size=64`.

import {
  readBytes,
  readGbps,
  readNumber,
  readOpsPerSecond,
  readPercentage,
  readTimeNs,
} from '../../src-shared/common/quantities.ts';
import { formatCount } from '../../src-shared/common/units.ts';
import type { ProbeUnit } from '../../src-shared/model/probes/probes.ts';
import { isProbeResultName, probeResultName, probeStatistics } from '../../src-shared/model/probes/results.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import {
  isResultName,
  latencyFields,
  type ResultChoice,
  resultKinds,
  resultNames,
  type Unit,
} from '../../src-shared/model/runs/figures.ts';
import { campaignLimits } from '../experiment/limits.ts';
import { defaultProbes } from '../experiment/probes/defaults.ts';
import { closestName, quoted } from '../experiment/syntax/wording.ts';

export interface Threshold extends ResultChoice {
  text: string;
  operator: '>=' | '>' | '<=' | '<';
  /** In the result's unit, or if relative as a multiple of the baseline's figure. */
  amount: number;
  isRelative: boolean;
  /** Of a probe's result, if the amount was written with one. The probe's own must be the same. */
  probeUnit?: ProbeUnit;
  /** Limits it to the combinations of a campaign that have these values. */
  where: Record<string, string>;
}

const readers: Record<Unit, { read: (text: string) => number | undefined; fitting: string }> = {
  'Gb/s': { read: readGbps, fitting: 'kb/s, Mb/s, Gb/s or Tb/s' },
  'op/s': { read: readOpsPerSecond, fitting: 'op/s, kop/s or Mop/s' },
  ns: { read: readTimeNs, fitting: 'ns, us, ms or s' },
  count: { read: readNumber, fitting: 'a bare number' },
  index: { read: readNumber, fitting: 'a bare number from 0 to 1' },
};

/** A bare number is in the probe's own unit. Sizes are binary, and rates of bytes are written in bits. */
function readProbeAmount(number: string, unit: string): Pick<Threshold, 'amount' | 'probeUnit'> | undefined {
  const plain: Record<string, ProbeUnit> = { '/s': '1/s', C: 'celsius', '°C': 'celsius', W: 'watts' };
  if (unit === '' || Object.hasOwn(plain, unit)) return { amount: Number(number), probeUnit: plain[unit] };
  const gbps = readGbps(number + unit);
  if (gbps !== undefined) return { amount: (gbps * 1e9) / 8, probeUnit: 'bytes/s' };
  const bytes = unit.endsWith('B') ? readBytes(number + unit) : undefined;
  return bytes === undefined ? undefined : { amount: bytes, probeUnit: 'bytes' };
}
const EXAMPLES = `Write one such as 'throughput>=90Gb/s', 'p99<=20us' or 'throughput>=95%', in quotes for the shell.`;

/** `p99`, `pattern2.p99`, `merged.p99` or `probe.pauses.total`. */
export function parseChoice(text: string): ResultChoice {
  const [, pattern, merged, name = text] = /^(?:pattern(\d+)|(merged))\.(.*)$/.exec(text) ?? [];
  if (isResultName(name)) {
    if (name !== text && isProbeResultName(name))
      throw inputError(`A probe counts for all patterns, so ${quoted(text)} is not a result.`, `Write ${name}.`);
    if (merged && !(name in latencyFields))
      throw inputError(`Only a latency can be merged, and ${name} is not one.`, `Write ${name}.`);
    return {
      result: name,
      patternId: pattern === undefined ? null : Number(pattern),
      ...(merged && { isMerged: true }),
    };
  }
  const ofProbes = defaultProbes.flatMap((probe) => probeStatistics.map((one) => probeResultName(probe.name, one)));
  const closest = closestName(name, resultNames) ?? closestName(name, ofProbes);
  const remedy = `${closest ? `Did you mean ${closest}? ` : ''}The results are ${resultNames.join(', ')}, and probe.NAME.total, .rate or .max.`;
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
  const { read, fitting } = isProbeResultName(choice.result)
    ? { read: undefined, fitting: 'a bare number, or one in /s, Gb/s, MiB, C or W' }
    : readers[resultKinds[choice.result].unit];
  const reader = unit === '%' ? readPercentage : read;
  const { amount, ...ofProbe } = reader ? { amount: reader(number + unit) } : { ...readProbeAmount(number, unit) };
  if (amount === undefined) {
    throw inputError(
      `The threshold ${quoted(text)} ${unit ? `has a unit that does not fit ${choice.result}` : 'needs a unit'}.`,
      `Give ${fitting}, or % of a baseline.`,
    );
  }
  return {
    ...choice,
    ...ofProbe,
    text,
    where,
    operator: operator as Threshold['operator'],
    amount,
    isRelative: unit === '%',
  };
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
