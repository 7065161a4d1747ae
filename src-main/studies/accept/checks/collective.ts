// Does an all-reduce run on each rail without a rank that holds the others up? One slow port would slow its whole
// ring, so only sound ports take part, and those below a faulty leaf have a ring of their own.
import { groupBy, leastOf } from '../../../../src-shared/common/collections.ts';
import { nsToDuration } from '../../../../src-shared/common/duration.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { counted, formatGbps, formatNs } from '../../../../src-shared/common/units.ts';
import type { Flow } from '../../../../src-shared/model/fabric/check.ts';
import { isSoftwareAdapter, TCP_DEVICE } from '../../../../src-shared/model/hosts/inventory.ts';
import { describeProblem, throwIfAny } from '../../../../src-shared/model/problem.ts';
import { bandwidthsOf, collectivesByName } from '../../../../src-shared/rdma/traffic/collectives.ts';
import { createExperiment } from '../../../experiment/experiment.ts';
import { leastTellingBytes } from '../../../results/collective/findings.ts';
import { type Judged, judgeRail, margins, type Straggler } from '../../../results/collective/stragglers.ts';
import { loads } from '../../fabric/experiments.ts';
import { SIDES } from '../../fabric/questions/fabric.ts';
import { PATH_REMEDY, PORT_REMEDY } from '../../fabric/questions/words.ts';
import { shifted } from '../../fabric/schedule.ts';
import type { Study } from '../../study.ts';
import { atLeast } from '../reproduce.ts';
import type { Checked, Fault, Testbed } from '../testbed.ts';
import { byGroup } from './pairing.ts';

const OPERATION = 'all-reduce';
/** A straggler must be the same in each of so many runs, whose flows are hashed anew. */
const CONFIRMING_RUNS = 5;
/** Hashing never spreads a step's QPs evenly over a bond's cables, and the fullest sets its time. */
const ON_BONDS = { ...margins.adapters, slow: 1.5, slowIfBrief: 1.5 };
const WARM_UP_NS = 10e6;

/** Member ids, in the order of their ranks. */
type Ring = number[];

interface Ran extends Judged {
  ring: Ring;
  busGbps: number;
  sizeBytes: number;
  queuePairs: number;
}

type Outcome = Ran | { ring: Ring; error: string } | null;

const isRan = (outcome: Outcome | undefined): outcome is Ran => Boolean(outcome && 'busGbps' in outcome);
const endsOf = ({ ring }: Ran, one: Straggler): number[] =>
  ('rank' in one ? [one.rank] : [one.from, one.to]).map((rank) => ring[rank] as number);

class CollectiveCheck {
  private readonly margin;

  constructor(private readonly bed: Testbed) {
    const isSoftware = bed.fabric.members.some(({ device }) => device === TCP_DEVICE || isSoftwareAdapter(device));
    this.margin = isSoftware
      ? margins.software
      : bed.fabric.members.some(({ cables }) => cables)
        ? ON_BONDS
        : margins.adapters;
  }

  async *run(): Study<Checked> {
    const { bed } = this;
    const { fabric } = bed;
    const leafOf = new Map(bed.faultyLeaves.flatMap((ids) => ids.map((id) => [id, fabric.leafOf(id)] as const)));
    const sound = byGroup(
      fabric,
      bed.ids.filter((id) => bed.isSound(id)),
    );
    const rings = [...groupBy(sound, (id) => leafOf.get(id) ?? fabric.port(id).rail).values()];
    const first = yield* this.measure('Running an all-reduce on every rail', rings);
    let doubted = first
      .filter(isRan)
      .map((ran) => ({ ran, left: ran.stragglers.filter((one) => !endsOf(ran, one).some(this.isKnownSlow)) }));
    for (let count = 1; count < CONFIRMING_RUNS; count++) {
      doubted = doubted.filter(({ left }) => left.length > 0);
      const again = yield* this.measure(
        'Running the all-reduce again, to confirm a straggler',
        doubted.map(({ ran }) => ran.ring),
      );
      for (const [place, one] of doubted.entries()) {
        const other = again[place];
        const named = new Set(isRan(other) ? other.stragglers.flatMap((each) => endsOf(other, each)) : []);
        const note = 'It held up the all-reduce once, and that could not be run again.';
        for (const id of isRan(other) ? [] : one.left.flatMap((each) => endsOf(one.ran, each)))
          bed.setting.ledger.mark(bed.port(id).adapter, bed.check, { status: 'untested', note });
        one.left = one.left.filter((each) => endsOf(one.ran, each).some((id) => named.has(id)));
      }
    }
    for (const { ran, left } of doubted) for (const one of left) this.charge(ran, one);
    for (const outcome of first) if (outcome && 'error' in outcome) this.chargeFailure(outcome.ring, outcome.error);
    const ran = first.filter(isRan);
    if (ran.length > 0)
      bed.notes.push(
        `The all-reduce's bus bandwidth was ${formatGbps(leastOf(ran.map(({ busGbps }) => busGbps)))} on its slowest rail.`,
      );
    if (ran.some(({ fillsLinks }) => !fillsLinks))
      bed.notes.push(
        "Round trips set the all-reduce's pace, so it shows that every rank works, and could miss a slow one.",
      );
    const results = new Map(ran.flatMap((one) => one.ring.map((id) => [id, one] as const)));
    return {
      resultOf(id) {
        const own = results.get(id);
        return (
          own && {
            status: 'pass',
            note: `An all-reduce of ${own.ring.length} ranks ran at a bus bandwidth of ${formatGbps(own.busGbps)}.`,
          }
        );
      },
    };
  }

  /** Slower than the rest and within the spec, which has been said. */
  private readonly isKnownSlow = (id: number): boolean => {
    const { slowAlone, slowTogether } = this.bed.fabric;
    return SIDES.some((side) => slowAlone[side].has(id) || slowTogether[side].has(id));
  };

  private hopsOf(ring: Ring): Flow[] {
    return shifted(ring, ring, 1).map((path) => this.bed.fabric.flow(path));
  }

  private async *measure(activity: string, rings: readonly Ring[]): Study<Outcome[]> {
    if (rings.length === 0) return [];
    const { tester, setting } = this.bed;
    const hops = rings.map((ring) => this.hopsOf(ring));
    setting.onActivity(activity);
    const outcomes = yield* tester.kept(
      ['collective', hops.map(([first]) => first?.label)],
      hops.flat(),
      this.runRings(hops),
    );
    this.bed.meet(outcomes.filter(isRan).flatMap(({ ring }) => shifted(ring, ring, 1)));
    return outcomes;
  }

  /** A ring goes on without a rank that is lost, and is given up when it has failed twice. */
  private async *runRings(hops: readonly Flow[][]): Study<Outcome[]> {
    const { tester, fabric, effort } = this.bed;
    const all = hops.map((flows) => ({ flows, hasFailed: false, outcome: null as Outcome }));
    for (;;) {
      const going = all
        .map((one) => ({ one, ring: one.flows.map(({ from }) => from).filter((id) => tester.has(id)) }))
        .filter(({ one, ring }) => !one.outcome && ring.length > 1)
        .map(({ one, ring }) => {
          const gbps = medianOf(ring.map((id) => fabric.port(id).ceilingGbps ?? 0));
          const { queuePairs, label } = one.flows[0] as Flow;
          // A ring's flows are few, so only a bond needs many QPs to fill it.
          const needed = ring.some((id) => fabric.port(id).cables) ? queuePairs : 1;
          return {
            one,
            ring,
            label,
            queuePairs: needed,
            sizeBytes: 2 * leastTellingBytes(ring.length, gbps, this.margin),
          };
        });
      if (going.length === 0) return all.map(({ outcome }) => outcome);
      const ids = going.flatMap(({ ring }) => ring);
      const places = new Map(ids.map((id, place) => [id, place]));
      const trafficPatterns = going.map(({ ring, label, queuePairs, sizeBytes }, globalTrafficId) => ({
        globalTrafficId,
        collectiveTraffic: { operation: collectivesByName[OPERATION], sizeBytes, qpsPerFlow: queuePairs },
        participants: { specificFollowers: { participant: ring.map((id) => places.get(id) as number) } },
        trafficCharacteristics: {
          experimentTime: nsToDuration(effort.timeNs),
          bufferTime: nsToDuration(WARM_UP_NS),
          timeout: loads[effort.load].timeout,
          firstFlowLabel: label,
        },
      }));
      const experiment = createExperiment({ groupSize: ids.length, trafficPatterns });
      const { troubles, ranks = [] } = yield* tester.run({ experiment, pathPeers: [] }, ids);
      // A missing chunk is its ring's failure, and no reason to drop the rank that missed it.
      const ofHosts = troubles.filter(({ kind }) => kind !== 'fabric' && kind !== 'validation');
      if (tester.leaveOut(ofHosts)) continue;
      throwIfAny(ofHosts);
      const byId = new Map(ranks.map((rank) => [ids[rank.followerId], rank]));
      for (const { one, ring, sizeBytes, queuePairs } of going) {
        const own = ring.flatMap((id) => byId.get(id) ?? []);
        const trouble = troubles.find(({ id }) => id === undefined || ring.includes(id));
        if (troubles.length === 0 && own.length === ring.length) {
          const timeNs = medianOf(own.map((rank) => rank.timeNs));
          const judged = judgeRail({ name: OPERATION, timeNs, ranks: own, margin: this.margin });
          one.outcome = {
            ...judged,
            ring,
            sizeBytes,
            queuePairs,
            busGbps: bandwidthsOf(OPERATION, sizeBytes, ring.length, timeNs).busGbps,
          };
        } else if (trouble || troubles.length === 0) {
          const error = trouble
            ? describeProblem({ ...trouble, remedy: undefined })
            : 'Not every rank finished an iteration.';
          if (one.hasFailed) one.outcome = { ring, error };
          one.hasFailed = true;
        }
      }
    }
  }

  /** The command takes one device for all hosts, so it leaves out those on which the rail has another name. */
  private commandFor(ring: Ring, about: number, more: readonly (string | number)[]): string {
    const { fabric, setting } = this.bed;
    const { device } = fabric.port(about);
    const hosts = ring.map((id) => fabric.port(id)).flatMap((port) => (port.device === device ? port.host : []));
    return setting.commands.of(['collective', OPERATION, ...more], { hosts, device });
  }

  private chargeFailure(ring: Ring, error: string): void {
    const { bed } = this;
    const [first = 0] = ring;
    const { rail } = bed.port(first).adapter;
    bed.chargeFabric(ring, {
      subject: { rail },
      code: 'collective-failed',
      message: `An all-reduce of ${counted(ring.length, 'rank')}${rail === undefined ? '' : ` on rail ${rail}`} failed twice.`,
      remedy:
        'Each rank passed the earlier checks, so look for packet loss between them: error counters and flow control.',
      evidence: [error],
      expected: 'an all-reduce that runs to its end',
      measured: 'two that failed',
      command: this.commandFor(ring, first, []),
    });
  }

  private charge(ran: Ran, one: Straggler): void {
    const { bed } = this;
    const { ring, busGbps, usualStepNs, tolerance, sizeBytes, queuePairs } = ran;
    const [id = 0, other = 0] = endsOf(ran, one);
    const soundGbps = (busGbps * one.stepNs) / usualStepNs;
    const fault: Omit<Fault, 'code' | 'message' | 'remedy'> = {
      evidence: [
        `It did so in each of ${CONFIRMING_RUNS} runs. The bus bandwidth of its ${ring.length} ranks was ${formatGbps(busGbps)}.`,
      ],
      expected: `a step in at most ${formatNs(tolerance * usualStepNs)}, ${tolerance} times the usual`,
      measured: formatNs(one.stepNs),
      control: ring.length > 2 ? `A step took ${formatNs(usualStepNs)} on the usual link of the same ring.` : undefined,
      command: this.commandFor(ring, id, [
        '-s',
        sizeBytes,
        '-q',
        queuePairs,
        ...atLeast('bus-bandwidth', (busGbps + soundGbps) / 2),
      ]),
    };
    if ('rank' in one)
      return bed.charge([id], {
        ...fault,
        code: 'straggler',
        message: `${bed.aliasOf(id)} holds up the all-reduce.`,
        remedy: PORT_REMEDY,
      });
    const message = `The link from ${bed.aliasOf(id)} to ${bed.aliasOf(other)} holds up the all-reduce.`;
    const subject = { rail: bed.port(id).adapter.rail };
    // In a larger ring, each end is sound with its other neighbour.
    bed.chargeFabric(
      [id, other],
      { ...fault, subject, code: 'straggling-link', message, remedy: PATH_REMEDY },
      { areCleared: ring.length > 2 },
    );
  }
}

export function checkCollective(bed: Testbed): Study<Checked> {
  return new CollectiveCheck(bed).run();
}
