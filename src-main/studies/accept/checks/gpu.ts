// Does each adapter reach its GPU's memory as fast as the host's, in both directions?
import { groupBy, leastOf } from '../../../../src-shared/common/collections.ts';
import { formatGbps } from '../../../../src-shared/common/units.ts';
import type { Direction, Flow } from '../../../../src-shared/model/fabric/check.ts';
import { percentOf, reversed } from '../../../../src-shared/model/fabric/figures.ts';
import { type GpuKind, gpuVendors } from '../../../../src-shared/model/hosts/gpus.ts';
import { isSoftwareAdapter, TCP_DEVICE } from '../../../../src-shared/model/hosts/inventory.ts';
import type { ProblemCode } from '../../../../src-shared/model/problem-codes.ts';
import { create } from '../../../../src-shared/wire/codec.ts';
import { memoryKindsByName } from '../../../experiment/memory.ts';
import { flowsExperiment } from '../../fabric/experiments.ts';
import { aloneFigure, SIDES, togetherFigure } from '../../fabric/questions/fabric.ts';
import { asFollowers, type Trouble } from '../../fabric/tester.ts';
import {
  AGREEING_SHARE,
  compareWithHostMemory,
  type GpuFinding,
  type Measure,
  SLOW_SHARE,
} from '../../gpu-comparison.ts';
import type { Study } from '../../study.ts';
import { atLeast } from '../reproduce.ts';
import type { Checked, Fault, Testbed } from '../testbed.ts';
import { pairedOff, withPartners } from './pairing.ts';

/** A run ends at its first failure, so each may name only one host that cannot use its GPUs. */
const MOST_FAILED_RUNS = 24;
/** These say that the host's software is not there to test with, and nothing about its hardware. */
const NOT_INSTALLED = new Set<ProblemCode>(['no-gpu-library', 'no-gpu']);

class RunFailed extends Error {
  constructor(readonly troubles: readonly Trouble[]) {
    super('A run with GPU memory failed.');
  }
}

interface Compared {
  /** By member id. */
  found: [number, GpuFinding][];
  troubles: readonly Trouble[];
}

class GpuCheck {
  private readonly stated: GpuKind | undefined;
  /** By member id, the slower of its directions, once it has been compared in both. */
  private readonly passed = new Map<number, NonNullable<GpuFinding['figures']>>();
  private readonly done = new Set<number>();
  private failedRuns = 0;

  constructor(private readonly bed: Testbed) {
    this.stated = bed.setting.spec.memory?.find((kind) => kind !== 'host');
  }

  async *run(): Study<Checked> {
    const { bed, done, passed } = this;
    const { fabric } = bed;
    const sound = new Set(bed.ids.filter((id) => bed.isSound(id)));
    this.chargeLacking();
    while (this.failedRuns < MOST_FAILED_RUNS) {
      const left = [...sound].filter((id) => bed.tester.has(id) && !done.has(id) && this.kindOf(id));
      const pairs = pairedOff(fabric, left);
      // A partner that needs no more testing keeps its buffers in host memory.
      const paths = pairs.length > 0 ? pairs : withPartners(fabric, left, (_id, partner) => sound.has(partner));
      if (paths.length === 0) break;
      yield* this.compare(paths);
    }
    return {
      resultOf: (id) => {
        const [own, why] = [passed.get(id), this.whyNotApplicable(id)];
        if (why) return { status: 'not-applicable', note: why };
        if (own)
          return {
            status: 'pass',
            note: `${formatGbps(own.gbps)} with its GPU, ${percentOf(own.gbps, own.hostGbps)} of that with host memory.`,
          };
        const note = `The check gave up after ${MOST_FAILED_RUNS} runs that failed on other hosts.`;
        return this.failedRuns >= MOST_FAILED_RUNS && sound.has(id) ? { status: 'untested', note } : undefined;
      },
    };
  }

  private whyNotApplicable(id: number): string | undefined {
    if (this.stated) return undefined;
    if (this.bed.setting.spec.memory) return 'The spec asks only for host memory.';
    if (this.isSoftware(id)) return "A software device cannot use a GPU's memory.";
    return this.bed.port(id).gpuKind ? undefined : 'The host has no GPUs.';
  }

  private isSoftware(id: number): boolean {
    const { device } = this.bed.fabric.port(id);
    return device === TCP_DEVICE || isSoftwareAdapter(device);
  }

  private kindOf(id: number): GpuKind | undefined {
    const { gpuKind } = this.bed.port(id);
    return this.whyNotApplicable(id) || this.isSoftware(id) || (this.stated ?? gpuKind) !== gpuKind
      ? undefined
      : gpuKind;
  }

  /** The spec asks for a kind of memory that the port cannot have. */
  private chargeLacking(): void {
    const { bed, stated } = this;
    if (!stated) return;
    const lacking = bed.ids.filter((id) => !this.kindOf(id));
    for (const [host, ids] of groupBy(lacking, (id) => bed.fabric.port(id).host)) {
      const measured = ids.some((id) => this.isSoftware(id))
        ? 'a software device'
        : `no ${gpuVendors[stated].vendor} GPU`;
      bed.charge(ids, {
        code: 'no-gpu',
        message: `has ${measured}, where the spec asks for ${stated} memory.`,
        remedy: `Look for the GPUs in lspci, dmesg and ${gpuVendors[stated].tool}.`,
        evidence: [],
        expected: `${stated} memory (the spec)`,
        measured,
        command: bed.setting.commands.of(['doctor'], { hosts: [host] }),
      });
    }
  }

  /** Both ways, since a GPU's reads and writes take different paths. If a run fails, the rest are paired anew. */
  private async *compare(paths: readonly Direction[]): Study<void> {
    const { bed, done } = this;
    const results: { flows: Flow[]; found: Map<number, GpuFinding> }[] = [];
    for (const way of [paths, paths.map(reversed)]) {
      const flows = way.map((path) => bed.fabric.flow(path));
      bed.setting.onActivity(`Comparing GPU memory with host memory${results.length > 0 ? ', the other way' : ''}`);
      const { found, troubles } = yield* bed.tester.kept(
        ['gpu', flows.map(({ label }) => label)],
        flows,
        this.attempt(flows),
      );
      if (troubles.length > 0) return this.setAside(flows, troubles);
      results.push({ flows, found: new Map(found) });
    }
    bed.meet(paths);
    for (const [place, path] of paths.entries()) {
      for (const id of [path.from, path.to].filter((end) => this.kindOf(end) && !done.has(end))) {
        const views = results.map(({ flows, found }) => ({ flow: flows[place] as Flow, found, own: found.get(id) }));
        const [worst] = views.sort((a, b) => shareOf(a.own) - shareOf(b.own));
        done.add(id);
        if (worst?.own?.figures) this.judge(id, worst.own, worst.flow, worst.found);
        for (const { own, flow } of views) if (own?.status === 'pass') this.doubtControl(id, own, flow);
      }
    }
  }

  /** A path that has become slow with host memory too would hide a slow GPU. */
  private doubtControl(id: number, { figures }: GpuFinding, flow: Flow): void {
    const { bed } = this;
    const { fabric } = bed;
    const known = SIDES.flatMap((side) =>
      [aloneFigure, togetherFigure].flatMap((names) => fabric.figuresOf(flow[side])[names[side]] ?? []),
    );
    // Between groups, uplinks may be the limit by design.
    if (!figures || known.length === 0 || fabric.port(flow.from).group !== fabric.port(flow.to).group) return;
    const knownGbps = leastOf(known);
    if (figures.hostGbps >= AGREEING_SHARE * knownGbps || figures.gbps >= SLOW_SHARE * knownGbps) return;
    const note = `Its path carried only ${formatGbps(figures.hostGbps)} with host memory, where its ports had carried ${formatGbps(knownGbps)}, so a slow GPU would not have shown.`;
    bed.setting.ledger.mark(bed.port(id).adapter, 'gpu', { status: 'untested', note });
  }

  private async *attempt(flows: readonly Flow[]): Study<Compared> {
    const { bed, done } = this;
    const { ids, placed } = asFollowers(flows);
    const followers = ids.flatMap((id, followerId) => {
      const kind = done.has(id) ? undefined : this.kindOf(id);
      return kind ? { followerId, kind: memoryKindsByName[kind] } : [];
    });
    const experiment = {
      ...flowsExperiment(ids.length, placed, 'bandwidth', bed.effort),
      memory: create('BufferMemory', { followers }),
    };
    const measure: Measure = async function* (measurement) {
      const measured = yield* bed.tester.run(measurement, ids);
      if (measured.troubles.length > 0) throw new RunFailed(measured.troubles);
      return measured;
    };
    try {
      const found = yield* compareWithHostMemory({ experiment, pathPeers: [] }, measure);
      return { found: found.map((one) => [ids[one.end.followerId] as number, one]), troubles: [] };
    } catch (error) {
      if (!(error instanceof RunFailed)) throw error;
      // A port that fails only with GPU memory stays for the other checks.
      bed.tester.leaveOut(error.troubles.filter((trouble) => !isOfGpu(trouble)));
      return { found: [], troubles: error.troubles };
    }
  }

  private setAside(flows: readonly Flow[], troubles: readonly Trouble[]): void {
    const { bed, done } = this;
    this.failedRuns++;
    for (const { id, code, message, remedy, kind } of troubles.filter((one) => isOfGpu(one) || one.kind === 'fabric')) {
      const flow = flows.find(({ from, to }) => from === id || to === id);
      if (id === undefined || !flow || done.has(id)) continue;
      const about = {
        code,
        remedy: remedy ?? null,
        evidence: [],
        expected: "traffic to and from its GPU's memory",
        measured: 'none',
      };
      const fault: Fault = {
        ...about,
        message: `${bed.aliasOf(id)}: ${message}`,
        command: this.commandFor(flow, kind === 'fabric' ? [flow.from, flow.to] : [id]),
      };
      done.add(id);
      if (kind === 'fabric') {
        done.add(flow.from).add(flow.to);
        bed.chargeFabric([flow.from, flow.to], { ...fault, subject: { rail: bed.port(id).adapter.rail } });
      } else bed.charge([id], fault, bed.check, NOT_INSTALLED.has(code) && !this.stated ? 'untested' : 'fail');
    }
  }

  private commandFor(flow: Flow, inGpu: readonly number[], more: readonly (string | number)[] = []): string {
    const memoryAt = (id: number): string => (inGpu.includes(id) && this.kindOf(id)) || 'host';
    return this.bed.bandwidthCommand(
      [flow],
      ['--memory', memoryAt(flow.from), '--target-memory', memoryAt(flow.to), ...more],
    );
  }

  private judge(
    id: number,
    { status, figures, message, code, remedy, evidence }: GpuFinding,
    flow: Flow,
    found: Map<number, GpuFinding>,
  ): void {
    const { bed } = this;
    const { gbps, hostGbps, isOwn } = figures as NonNullable<GpuFinding['figures']>;
    const { adapter } = bed.port(id);
    adapter.figures.gpuGbps = gbps;
    if (status === 'pass') return void this.passed.set(id, { gbps, hostGbps, isOwn });
    const partner = flow.from === id ? flow.to : flow.from;
    const theirs = found.get(partner);
    const leastGbps = SLOW_SHARE * hostGbps;
    const cleared =
      theirs?.status === 'pass' && theirs.figures
        ? `, and ${formatGbps(theirs.figures.gbps)} with only the GPU of ${bed.aliasOf(partner)}`
        : '';
    const fault: Fault = {
      code,
      message: `${bed.aliasOf(id)} ${message}`,
      remedy,
      evidence,
      expected: `at least ${formatGbps(leastGbps)}, ${percentOf(SLOW_SHARE, 1)} of what it carries with host memory`,
      measured: `${formatGbps(gbps)} ${flow.from === id ? 'from' : 'to'} its GPU`,
      control: `The same path carried ${formatGbps(hostGbps)} with host memory${cleared}.`,
      command: this.commandFor(flow, isOwn ? [id] : [id, partner], atLeast('throughput', leastGbps)),
    };
    if (isOwn) bed.charge([id], fault);
    else if (adapter.checks.gpu.note === undefined)
      bed.chargeFabric([id, partner], { ...fault, subject: { rail: adapter.rail } });
  }
}

const shareOf = (finding: GpuFinding | undefined): number =>
  finding?.figures ? finding.figures.gbps / finding.figures.hostGbps : 0;

const isOfGpu = ({ code }: Trouble): boolean => code.includes('gpu') || code === 'buffer-not-allocated';

export function checkGpu(bed: Testbed): Study<Checked> {
  return new GpuCheck(bed).run();
}
