// What the checks that send traffic hold ports to, and where each limit comes from, for the sheet.
import { formatCount, formatNs } from '../../../src-shared/common/units.ts';
import type { AcceptanceCheck } from '../../../src-shared/model/acceptance/checks.ts';
import type { Acceptance, AcceptanceLimit } from '../../../src-shared/model/acceptance/record.ts';
import {
  counterLimitsOf,
  DEFAULT_LINK_FLAPS,
  DEFAULT_THROUGHPUT_SAG,
} from '../../../src-shared/model/acceptance/spec-limits.ts';
import { percentOf } from '../../../src-shared/model/fabric/figures.ts';
import { type ErrorKind, errorKindLabels } from '../../../src-shared/model/probes/counters.ts';
import { margins } from '../../results/collective/stragglers.ts';
import { USUAL_LIMITS } from '../fabric/questions/fabric.ts';
import { LATENCY_FACTOR } from '../fabric/questions/latency.ts';
import { AFTER_HASHING } from '../fabric/questions/leaves.ts';
import { SLOW_SHARE } from '../gpu-comparison.ts';
import { inventoryLimits } from './inventory/limits.ts';

type Row = [check: AcceptanceCheck, name: string, value: string, source: AcceptanceLimit['source']];

const percent = (share: number): string => percentOf(share, 1);
const sourceOf = (stated: unknown): AcceptanceLimit['source'] => (stated === undefined ? 'default' : 'spec');

/** `first` is the first check that sends traffic. The error counters are held from it on. */
export function limitsOf(
  { spec, majority, skipped }: Acceptance,
  first: AcceptanceCheck | undefined,
  hasGpus: boolean,
): AcceptanceLimit[] {
  const { leastShare, leastShareOfCeiling, leastGroupShare } = USUAL_LIMITS;
  const { lineRateShare, latencyNs, oversubscription, burnInNs, linkFlaps, throughputSag } = spec;
  const rows: (Row | false | 0 | undefined)[] = [
    lineRateShare && ['bandwidth', 'Each port alone', `${percent(lineRateShare)} of its link's rate`, 'spec'],
    !lineRateShare && [
      'bandwidth',
      'Each port alone',
      `${percent(leastShare)} of what a sound port carries`,
      'majority',
    ],
    !lineRateShare && [
      'bandwidth',
      "A rail's best ports",
      `${percent(leastShareOfCeiling)} of what their links allow`,
      'ceiling',
    ],
    [
      'bandwidth',
      "All of a host's ports at once",
      `${percent(leastShare)} of what each carries alone${lineRateShare ? ", or the spec's share" : ''}`,
      'default',
    ],
    latencyNs
      ? ['latency', 'Half a round trip', formatNs(latencyNs), 'spec']
      : ['latency', 'Half a round trip', `${LATENCY_FACTOR} times the usual port's`, 'majority'],
    hasGpus && ['gpu', 'With GPU memory', `${percent(SLOW_SHARE)} of the same path with host memory`, 'default'],
    ['integrity', 'Wrong bytes', 'none', 'default'],
    ['fabric', "A leaf's uplinks", `${percent(leastGroupShare)} of the usual leaf's`, 'majority'],
    oversubscription && [
      'fabric',
      'Oversubscription',
      `${oversubscription}:1, of which hashed flows must fill ${percent(AFTER_HASHING)}`,
      'spec',
    ],
    [
      'collective',
      "A rank's step",
      `${margins.adapters.slow} times the usual one, and more on bonds and software devices`,
      'majority',
    ],
    ...Object.entries(counterLimitsOf(spec)).map(([kind, most]): Row | undefined => {
      const name = `Counters of ${errorKindLabels[kind as ErrorKind]}, over all the checks`;
      return first && [first, name, formatCount(most), sourceOf(spec.errorCounters?.[kind as ErrorKind])];
    }),
    burnInNs && ['burn-in', 'Flaps of one link', String(linkFlaps ?? DEFAULT_LINK_FLAPS), sourceOf(linkFlaps)],
    burnInNs && [
      'burn-in',
      'Sag in throughput',
      percent(throughputSag ?? DEFAULT_THROUGHPUT_SAG),
      sourceOf(throughputSag),
    ],
  ];
  const own = rows.flatMap((row) => (row ? { check: row[0], name: row[1], value: row[2], source: row[3] } : []));
  return [...(majority ? inventoryLimits(spec, majority) : []), ...own].filter(({ check }) => !skipped.includes(check));
}
