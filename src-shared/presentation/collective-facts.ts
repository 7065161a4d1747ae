// What there is to say about a collective, the same in the terminal, the app and reports.

import { medianOf } from '../common/statistics.ts';
import { counted, formatBytes, formatGbps, formatNs } from '../common/units.ts';
import type { Finding } from '../model/finding.ts';
import type { CollectiveRecord } from '../model/runs/collective.ts';
import type { RunRecord } from '../model/runs/record.ts';
import { type CollectiveName, isRing } from '../rdma/traffic/collectives.ts';
import type { Fact } from './run-facts.ts';

const NO_ARITHMETIC = 'The data is only moved: no arithmetic is done.';
const ALL_CHECKED = 'Every chunk reached its rank, and was compared byte by byte';
const MOST_FINDINGS = 8;

/** Of a finding, or of the warning that repeats it. */
export function isStraggling({ code }: Pick<Finding, 'code'>): boolean {
  return code === 'straggler' || code === 'straggling-link' || code === 'straggling-rail';
}

export function collectiveLabel(name: CollectiveName): string {
  return isRing(name) ? `Ring ${name}` : 'All-to-all';
}

export function collectiveTitle({ operation, sizeBytes }: Pick<CollectiveRecord, 'operation' | 'sizeBytes'>): string {
  return `${collectiveLabel(operation)} of ${formatBytes(sizeBytes)}`;
}

function busFactorInWords(name: CollectiveName): string {
  return name === 'all-reduce' ? '2(n−1)/n' : '(n−1)/n';
}

/** nccl-tests prints GB/s. */
function inGigabytes(gbps: number): string {
  return `${Number((gbps / 8).toPrecision(3))} GB/s`;
}

function railsInWords({ rails }: Pick<CollectiveRecord, 'rails'>): string {
  const sizes = [...new Set(rails.map(({ followerIds }) => followerIds.length))].sort((a, b) => a - b);
  const ranks = sizes.length > 1 ? `${sizes[0]} to ${sizes.at(-1)} ranks` : counted(sizes[0] ?? 0, 'rank');
  return rails.length === 1
    ? `${ranks}, each with one adapter.`
    : `${rails.length} rails ran at once, each among its own ${ranks} and on the whole size. The figures are the slowest rail's, for one adapter: they are not added up.`;
}

export function collectiveFacts(collective: CollectiveRecord): Fact[] {
  const { operation, figures, validatedChunks, findings } = collective;
  if (!figures) return [['', 'It has no figures, because not every rank finished.']];
  const { timeNs, minNs, p50Ns, p99Ns, maxNs, iterations, algorithmGbps, busGbps } = figures;
  const rate = (gbps: number): string => `${formatGbps(gbps)} (${inGigabytes(gbps)})`;
  const spread = `min ${formatNs(minNs)}, p50 ${formatNs(p50Ns)}, p99 ${formatNs(p99Ns)}, max ${formatNs(maxNs)}`;
  const checked = `${ALL_CHECKED}: ${counted(validatedChunks ?? 0, 'chunk')}.`;
  const told = findings.slice(0, MOST_FINDINGS).map(({ message, evidence }) => [message, ...evidence].join(' '));
  if (findings.length > told.length) told.push(`${findings.length - told.length} more are in run.json.`);
  return [
    ['Time', `${formatNs(timeNs)}, the mean of ${counted(iterations, 'iteration')} (${spread})`],
    ['Algorithm bw', `${rate(algorithmGbps)}: size / time, which is algbw in nccl-tests`],
    ['Bus bw', `${rate(busGbps)}: that × ${busFactorInWords(operation)} for n ranks, which is busbw in nccl-tests`],
    ['Ranks', `${railsInWords(collective)} ${NO_ARITHMETIC}`],
    ...(validatedChunks ? [['Validated', checked] satisfies Fact] : []),
    ...told.map((text, index): Fact => [index === 0 ? 'Stragglers' : '', text]),
  ];
}

/** For a table of sizes. They are the same at every size. */
export function collectiveNotes(collective: CollectiveRecord): string[] {
  const { operation, validatedChunks } = collective;
  return [
    `${railsInWords(collective)} ${NO_ARITHMETIC}`,
    `As in nccl-tests, algorithm bw is size / time, and bus bw is that × ${busFactorInWords(operation)} for n ranks. Divide Gb/s by 8 for its GB/s. Time is the mean of one collective, and min, p99 and max are its spread over iterations and ranks.`,
    ...(validatedChunks ? [`${ALL_CHECKED}.`] : []),
  ];
}

/** In place of a run's throughput and latency, where its one pattern is a collective. */
export function collectiveHeadline({ patterns }: RunRecord): { label: string; value: string; note: string }[] | null {
  const figures = patterns.length === 1 && patterns[0]?.collective?.figures;
  if (!figures) return null;
  const { busGbps, algorithmGbps, timeNs, iterations, minNs, p99Ns } = figures;
  return [
    { label: 'Bus bandwidth', value: formatGbps(busGbps), note: `${inGigabytes(busGbps)}, for one adapter` },
    {
      label: 'Algorithm bandwidth',
      value: formatGbps(algorithmGbps),
      note: `${inGigabytes(algorithmGbps)}, size / time`,
    },
    { label: 'Time', value: formatNs(timeNs), note: `mean of ${counted(iterations, 'iteration')}` },
    { label: 'Time p99', value: formatNs(p99Ns), note: `min ${formatNs(minNs)}` },
  ];
}

export const railColumns = ['Rail', 'ranks', 'time', 'p99', 'algorithm bw', 'bus bw', 'usual wait', 'least wait', 'by'];

/** One for each measured rail. The rank that waits least is the one that the others wait for. */
export function railRows({ followers }: RunRecord, { rails }: CollectiveRecord): string[][] {
  const aliases = new Map(followers.map(({ id, alias }) => [id, alias]));
  return rails.flatMap(({ rail, followerIds, figures, waitedNs }, index) => {
    if (!figures || !waitedNs) return [];
    const share = (ns: number): string => `${Math.round((100 * ns) / figures.timeNs)}%`;
    const leastNs = Math.min(...waitedNs);
    const [usual, least] = [share(medianOf(waitedNs)), share(leastNs)];
    return [
      [
        String(rail ?? index),
        String(figures.ranks),
        formatNs(figures.timeNs),
        formatNs(figures.p99Ns),
        formatGbps(figures.algorithmGbps),
        formatGbps(figures.busGbps),
        usual,
        least,
        usual === least ? '' : (aliases.get(followerIds[waitedNs.indexOf(leastNs)] ?? -1) ?? ''),
      ],
    ];
  });
}
