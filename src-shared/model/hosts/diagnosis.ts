// What `verbslab doctor` finds, as plain data for the command line and the app.

import type { Finding } from '../finding.ts';
import type { FileFormat } from '../formats.ts';
import type { Problem } from '../problem.ts';
import type { DiagnosisCode } from '../problem-codes.ts';
import type { FabricChoice, Inventory, Port } from './inventory.ts';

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

/** A finding on one host, with what its `HostNote` is made from. */
export interface HostFinding extends Finding, Pick<HostNote, 'severity' | 'ibPort'> {
  code: DiagnosisCode;
  remedy: string;
}

export interface PortPlace {
  device: string;
  /** Null for an adapter that cannot be opened. */
  ibPort: number | null;
  rail: number | null;
  /** Why it is on no compute rail. */
  passedOver: string | null;
}

export interface RailSummary {
  number: number;
  isCompute: boolean;
  linkLayer: Port['linkLayer'];
  /** What most of its ports run at. */
  rateGbps: number | null;
  /** None where it has only link-local addresses. */
  subnets: string[];
}

export interface HostDiagnosis {
  host: string;
  /** Its rack or leaf, from the host list. */
  group: string | null;
  inventory: Inventory;
  ports: PortPlace[];
  /** The rails that it should be on, and is not. */
  missingRails: number[];
  /** Its own part of the diagnosis's `findings`. */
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
  rails: RailSummary[];
  differences: Difference[];
  /** What would stop a run on all these hosts, unreachable ones included. */
  problems: Problem[];
  /** About reaching the hosts, and about the choice for the group. */
  warnings: Problem[];
  /** Each fault once, with its host, adapter, rail and group. A host with none passes. */
  findings: Finding[];
}
