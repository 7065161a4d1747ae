// From a check's matrix to what is wrong. It is pure: it only asks for the retests that it needs.
import type { CheckMember, CheckPath } from '../../../../src-shared/model/fabric/check.ts';
import { type Rail, railsIn } from '../../../../src-shared/model/fabric/figures.ts';
import { TCP_DEVICE } from '../../../../src-shared/model/hosts/inventory.ts';
import { type Breakage, breakagesOn } from './broken.ts';
import { type Slowness, slownessOn } from './slow.ts';
import type { Inquiry } from './trial.ts';

// Threads sleep on tcp, and waking one on a busy host takes this long.
const LEAST_EXCESS_NS = { tcp: 2_000_000, rdma: 2000 };

export interface RailFindings {
  rail: Rail;
  breakages: Breakage[];
  slowness: Slowness[];
}

export interface Matrix {
  members: readonly CheckMember[];
  paths: readonly CheckPath[];
}

/** `gone` are the members that can be tested no more. */
export function* judge(matrix: Matrix, gone: readonly number[] = []): Inquiry<RailFindings[]> {
  const { members } = matrix;
  const leastExcessNs = LEAST_EXCESS_NS[members[0]?.device === TCP_DEVICE ? 'tcp' : 'rdma'];
  const findings: RailFindings[] = [];
  for (const rail of railsIn(matrix)) {
    const slow = yield* slownessOn({ rail, metric: 'bandwidth', leastExcessNs, unfit: new Set(gone) });
    const accused = slow.filter(({ outcome, members: own }) => outcome === 'confirmed' && own.length === 1);
    const unfit = new Set([...gone, ...accused.flatMap((one) => one.members)]);
    const late = yield* slownessOn({ rail, metric: 'latency', leastExcessNs, unfit });
    // A retest may have broken a path that the rounds left out, and that is new to the matrix.
    const paths = matrix.paths.filter(({ from }) => members[from]?.rail === rail.number);
    const breakages = breakagesOn(
      paths,
      rail.ids.filter((id) => members[id]?.reachTested),
    );
    findings.push({ rail, breakages, slowness: [...slow, ...late] });
  }
  return findings;
}
