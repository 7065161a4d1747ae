// What `verbslab doctor` finds, as plain data for the command line and the app.

import type { Finding } from '../finding.ts';
import type { FileFormat } from '../formats.ts';
import type { Problem } from '../problem.ts';
import type { DiagnosisCode } from '../problem-codes.ts';
import type { FabricChoice, Inventory } from './inventory.ts';

/** Something amiss on one host. Whether it stops a run depends on the adapter chosen: see `Diagnosis.problems`. */
export interface HostNote {
  code: DiagnosisCode;
  /** A note is worth knowing, and is often as intended. */
  severity: 'warning' | 'note';
  /** What is wrong and why. Reads on from the host's name. */
  message: string;
  remedy: string;
  /** Absent where it concerns the whole host. */
  device?: string;
  ibPort?: number;
}

export interface HostDiagnosis {
  host: string;
  inventory: Inventory;
  findings: HostNote[];
  /** What a run would choose, once for followers with equal settings. Null for one that could not take part. */
  followers: { alias: string; choice: FabricChoice | null }[];
}

/** One property on which the hosts disagree. */
export interface Difference {
  /** "kernel", "mlx5_0 firmware". */
  property: string;
  /** The largest group first. A group is odd if another is larger. */
  groups: { value: string; hosts: string[]; odd: boolean }[];
}

export interface Diagnosis extends FileFormat {
  /** The hosts that answered, in their list's order. */
  hosts: HostDiagnosis[];
  differences: Difference[];
  /** What would stop a run on all these hosts, unreachable ones included. */
  problems: Problem[];
  /** About reaching the hosts, and about the choice for the group. */
  warnings: Problem[];
  /** The problems, the warnings and the hosts' own findings, in the form that every study gives. */
  findings: Finding[];
}
