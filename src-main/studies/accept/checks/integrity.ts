// Does data arrive as it was sent? Each WRITE is read back, so one flow takes data into and out of both hosts' memory.
// Corruption that is seen once is never explained away: a port is charged with it, or both ends stay untested.
import { entryOf, groupBy } from '../../../../src-shared/common/collections.ts';
import { counted, formatBytes } from '../../../../src-shared/common/units.ts';
import type { Direction } from '../../../../src-shared/model/fabric/check.ts';
import type { MeasuredFlow } from '../../fabric/questions/fabric.ts';
import { namesOf } from '../../fabric/questions/words.ts';
import type { Study } from '../../study.ts';
import type { Checked, Fault, Testbed } from '../testbed.ts';
import { pairedOff, withPartners } from './pairing.ts';

const MOST_RETESTS = 5;
const MOST_EVIDENCE = 8;
const VALIDATED = ['--set', 'validate_op_buffers=true'];

const otherEnd = ({ from, to }: Direction, id: number): number => (from === id ? to : from);

class IntegrityCheck {
  /** By member id, how many bytes it has carried without a fault. */
  private readonly clean = new Map<number, number>();
  private readonly corrupt = new Map<number, MeasuredFlow[]>();
  private readonly tried = new Map<number, Set<number>>();

  constructor(private readonly bed: Testbed) {}

  async *run(): Study<Checked> {
    const { bed, clean, corrupt, tried } = this;
    const { fabric } = bed;
    yield* this.send('Sending validated data', pairedOff(fabric, fabric.usable(bed.ids)));
    const isNew = (id: number, partner: number): boolean => !tried.get(id)?.has(partner) && !this.isGuilty(partner);
    for (let turn = 0; turn < MOST_RETESTS; turn++) {
      const open = fabric
        .usable(bed.ids)
        .filter((id) => !this.isGuilty(id) && (!clean.has(id) || this.unexplained(id).length > 0));
      const paths = withPartners(
        fabric,
        open,
        (id, partner) => isNew(id, partner) && clean.has(partner) && !corrupt.has(partner),
        isNew,
      );
      yield* this.send('Sending validated data with other partners', paths);
    }
    for (const [id, flows] of corrupt) if (this.isGuilty(id)) this.charge(id, flows);
    const unexplained = [...corrupt.keys()].flatMap((id) => this.unexplained(id).filter(({ from }) => from === id));
    for (const flows of groupBy(unexplained, ({ from }) => bed.port(from).adapter.rail).values())
      this.chargeRail(flows);
    return {
      resultOf(id) {
        const bytes = clean.get(id);
        return bytes
          ? { status: 'pass', note: `About ${formatBytes(bytes)} were written, read back and compared.` }
          : undefined;
      },
    };
  }

  private async *send(activity: string, paths: readonly Direction[]): Study<void> {
    const { fabric, effort } = this.bed;
    const flows = paths.map((path) => fabric.flow(path));
    for (const flow of yield* fabric.measure({ activity, metric: 'bandwidth', flows, validates: true })) {
      for (const id of [flow.from, flow.to]) {
        entryOf(this.tried, id, () => new Set()).add(otherEnd(flow, id));
        if (flow.corruption) entryOf(this.corrupt, id, () => []).push(flow);
        else if (flow.figure) this.clean.set(id, (this.clean.get(id) ?? 0) + (flow.figure * effort.timeNs) / 8);
      }
    }
  }

  /** The partners with which it corrupted data, and which carried clean data with another. */
  private witnessesOf(id: number): number[] {
    return (this.corrupt.get(id) ?? []).map((flow) => otherEnd(flow, id)).filter((other) => this.clean.has(other));
  }

  private isGuilty(id: number): boolean {
    return this.witnessesOf(id).length > 1;
  }

  private unexplained(id: number): MeasuredFlow[] {
    return (this.corrupt.get(id) ?? []).filter(({ from, to }) => !this.isGuilty(from) && !this.isGuilty(to));
  }

  private faultOf(flows: readonly MeasuredFlow[]): Omit<Fault, 'message'> {
    const { bed } = this;
    return {
      code: 'data-corrupted',
      remedy:
        "The link's own checksums cover the wire, so look at the adapter, its firmware, its PCIe slot and the host's memory.",
      evidence: flows.slice(0, MOST_EVIDENCE).map(({ from, corruption }) => `${bed.aliasOf(from)}: ${corruption}`),
      expected: 'every byte as it was sent',
      measured: `wrong bytes in ${flows.length} of its flows`,
      command: bed.bandwidthCommand(flows.slice(-1), VALIDATED),
    };
  }

  private chargeRail(flows: readonly [MeasuredFlow, ...MeasuredFlow[]]): void {
    const { bed } = this;
    const [{ from, to }] = flows;
    const ids = [...new Set(flows.flatMap((flow) => [flow.from, flow.to]))];
    const where =
      ids.length === 2
        ? `between ${bed.aliasOf(from)} and ${bed.aliasOf(to)}`
        : `in ${counted(flows.length, 'flow')} among ${namesOf(bed.fabric, ids)}`;
    bed.chargeFabric(ids, {
      ...this.faultOf(flows),
      message: `Data was corrupted ${where}, and other partners did not show which end is the cause.`,
      subject: { rail: bed.port(from).adapter.rail },
    });
  }

  private charge(id: number, flows: readonly MeasuredFlow[]): void {
    const { bed } = this;
    const witnesses = this.witnessesOf(id);
    bed.charge([id], {
      ...this.faultOf(flows),
      message: `${bed.aliasOf(id)} corrupts data.`,
      control: `Its partners (${namesOf(bed.fabric, witnesses)}) carried clean data with other ports.`,
    });
  }
}

export function checkIntegrity(bed: Testbed): Study<Checked> {
  return new IntegrityCheck(bed).run();
}
