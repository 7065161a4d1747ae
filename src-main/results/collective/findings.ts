// A collective's stragglers, in words.
import { medianOf } from '../../../src-shared/common/statistics.ts';
import { counted, formatBytes, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { Finding } from '../../../src-shared/model/finding.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import type { CollectiveFigures, CollectiveRecord } from '../../../src-shared/model/runs/collective.ts';
import type { FollowerRecord } from '../../../src-shared/model/runs/record.ts';
import { type CollectiveName, isRing, stepsOf } from '../../../src-shared/rdma/traffic/collectives.ts';
import type { CollectiveDetail } from '../../../src-shared/wire/generated/messages.ts';
import { type Judged, judgeRail, type Margins, margins, type Straggler } from './stragglers.ts';

const SOFTWARE_DEVICE = new RegExp(`^(${TCP_DEVICE}$|rxe|siw)`);

/** A step that is on the wire for less time than this is mostly its round trip, whatever the link's rate. */
const LEAST_STEP_NS = 10_000;
/** On a software device, four chunks of the default size. */
const LEAST_STEP_BYTES = { adapters: 64 * 1024, software: 512 * 1024 };

export interface MeasuredRail {
  rail: number | null;
  figures: CollectiveFigures;
  ranks: (CollectiveDetail & { follower: FollowerRecord })[];
}

type JudgedRail = Judged & { rail: MeasuredRail };
type Planned = Pick<CollectiveRecord, 'operation' | 'sizeBytes'>;

const percent = (share: number): string => `${Math.round(share * 100)}%`;

function marginsOf({ ranks }: MeasuredRail): Margins {
  const isSoftware = ranks.some(({ follower }) => SOFTWARE_DEVICE.test(follower.choice?.device ?? ''));
  return isSoftware ? margins.software : margins.adapters;
}

function stragglerFinding(
  name: CollectiveName,
  measured: MeasuredRail,
  { usualStepNs, isSustained }: Judged,
  one: Straggler,
): Finding {
  const { rail, ranks, figures } = measured;
  const followerAt = (rank: number): FollowerRecord => (ranks[rank] as MeasuredRail['ranks'][number]).follower;
  const waits = ranks.map(({ waitedNs, time }) => waitedNs / (time?.sumNs || 1));
  const least = waits.indexOf(Math.min(...waits));
  const cost = `It costs ${isSustained ? 'about' : 'up to'} ${formatNs(one.costNs)} of each ${formatNs(figures.timeNs)} ${name} (${percent(one.costNs / figures.timeNs)}).`;
  const evidence = [
    `A step took ${formatNs(one.stepNs)} there, and ${formatNs(usualStepNs)} on the usual link.`,
    `The usual rank waited for data ${percent(medianOf(waits))} of the time. ${followerAt(least).alias} waited least, ${percent(waits[least] ?? 0)}.`,
  ];
  const onRail = rail === null ? {} : { rail };
  if ('rank' in one) {
    const { alias, host, choice } = followerAt(one.rank);
    const doing = [one.sends && 'sending', one.receives && 'receiving'].filter(Boolean).join(' and ');
    return {
      subject: { host, ...(choice && { device: choice.device }), ...onRail },
      code: 'straggler',
      status: 'warn',
      message: `${alias} is a straggler: it is slow at ${doing}, and the other ranks wait for it. ${cost}`,
      remedy: "Check that adapter's link, its PCIe slot and its switch port.",
      evidence,
    };
  }
  const [from, to] = [followerAt(one.from).alias, followerAt(one.to).alias];
  const link = one.bothWays ? `between ${from} and ${to}` : `from ${from} to ${to}`;
  // With two ranks, no other link clears the ends.
  const isAlone = ranks.length === 2;
  return {
    subject: onRail,
    code: 'straggling-link',
    status: 'warn',
    message: `The link ${link} is slow, and the other ranks wait for it. ${cost}`,
    remedy: isAlone
      ? 'Either end may be the cause. A third host would tell which.'
      : 'Both ends are sound with their other neighbour, so check the switches between them.',
    evidence,
  };
}

/** Where all of a rail's ranks are slow alike, only the other rails show it. */
function slowRailFinding(name: CollectiveName, judged: JudgedRail, all: readonly JudgedRail[]): Finding[] {
  const own = judged.rail;
  const others = all.filter(({ rail }) => rail !== own && rail.ranks.length === own.ranks.length);
  if (own.rail === null || others.length === 0) return [];
  const { slow } = marginsOf(own);
  const usualGbps = medianOf(others.map(({ rail }) => rail.figures.busGbps));
  if (own.figures.busGbps * slow > usualGbps) return [];
  // All-to-all's flows collide more on one rail than on another, but that leaves each rank's quickest links as they are.
  if (!isRing(name) && judged.usualStepNs < slow * medianOf(others.map(({ usualStepNs }) => usualStepNs))) return [];
  return [
    {
      subject: { rail: own.rail },
      code: 'straggling-rail',
      status: 'warn',
      message: `Rail ${own.rail} is slow, and no rank stands out on it: its bus bandwidth is ${formatGbps(own.figures.busGbps)}, and that of the usual rail is ${formatGbps(usualGbps)}.`,
      remedy: "Check that rail's links and switches.",
      evidence: [],
    },
  ];
}

/** The least size at which a slow link among these ranks would show, as a power of two. */
export function leastTellingBytes(rankCount: number, gbps: number, margin: Margins): number {
  const leastBytes = LEAST_STEP_BYTES[margin === margins.software ? 'software' : 'adapters'];
  return 2 ** Math.ceil(Math.log2(rankCount * Math.max(leastBytes, (gbps * LEAST_STEP_NS) / 8)));
}

function tellingBytes(rail: MeasuredRail): number {
  const gbps = medianOf(rail.ranks.map(({ follower }) => follower.choice?.ceilingGbps ?? 0));
  return leastTellingBytes(rail.ranks.length, gbps, marginsOf(rail));
}

/** Why a straggler could have gone unseen, if it could. */
function blindSpotOf(
  { operation, sizeBytes }: Planned,
  judged: readonly JudgedRail[],
): Pick<Finding, 'message' | 'remedy'> | undefined {
  const neededBytes = Math.max(...judged.map(({ rail }) => tellingBytes(rail)));
  const isBrief = judged.some(({ rail, fillsLinks, tolerance }) => !fillsLinks || tolerance > marginsOf(rail).slow);
  if (sizeBytes < neededBytes || (isBrief && isRing(operation))) {
    return {
      message: 'It cannot tell whether there is a straggler: the steps are so short that a slow link may not show.',
      remedy: sizeBytes < neededBytes ? `Use a size of ${formatBytes(neededBytes)} or more.` : 'Use a larger size.',
    };
  }
  // Only senders time a step, so time that the usual link does not explain may be a receiver's.
  const isUnexplained = ({ rail, usualStepNs, tolerance }: JudgedRail): boolean =>
    rail.figures.timeNs > tolerance * usualStepNs * stepsOf(operation, rail.ranks.length);
  if (isRing(operation) || !(isBrief || judged.some(isUnexplained))) return undefined;
  return {
    message:
      'It cannot tell whether there is a straggler: no rank stands out, but the usual one waits, as it would for a slow receiver or for flows that collide.',
    remedy: 'An all-reduce times each link by itself.',
  };
}

export function findingsOn(planned: Planned, rails: readonly MeasuredRail[]): Finding[] {
  const name = planned.operation;
  const judged = rails.map((rail) => {
    return { rail, ...judgeRail({ name, timeNs: rail.figures.timeNs, ranks: rail.ranks, margin: marginsOf(rail) }) };
  });
  const found = judged
    .toSorted((a, b) => a.rail.figures.busGbps - b.rail.figures.busGbps)
    .flatMap((own) =>
      own.stragglers.length === 0 && own.fillsLinks
        ? slowRailFinding(name, own, judged)
        : own.stragglers
            .toSorted((a, b) => b.costNs - a.costNs)
            .map((one) => stragglerFinding(name, own.rail, own, one)),
    );
  if (found.length > 0) return found;
  const whole = { subject: {}, evidence: [] };
  const blindSpot = blindSpotOf(planned, judged);
  if (blindSpot) return [{ ...whole, code: 'stragglers-untested', status: 'untested', ...blindSpot }];
  const ranks = counted(rails.flatMap((rail) => rail.ranks).length, 'rank');
  const bar = Math.max(...judged.map(({ tolerance }) => tolerance));
  const message = `No straggler: none of the ${ranks} holds the others up.`;
  const evidence = [`That would take ${bar} times the usual time for a step.`];
  return [{ ...whole, code: 'no-straggler', status: 'pass', message, remedy: null, evidence }];
}
