// What `burnIn` takes and gives.
import type { BurnIn } from '../../../../src-shared/model/acceptance/burn-in.ts';
import type { CheckMember } from '../../../../src-shared/model/fabric/check.ts';
import type { Finding } from '../../../../src-shared/model/finding.ts';
import type { ErrorKind, MovedCounter } from '../../../../src-shared/model/probes/counters.ts';
import type { Effort } from '../../fabric/experiments.ts';
import type { Enrolment } from '../../fabric/members.ts';

export interface PortToLoad {
  follower: Enrolment['followers'][number];
  member: CheckMember;
  /** The least that it must carry, if anything but its own best says so. */
  leastGbps?: number | undefined;
  /** What it carried one way before the burn-in, with all of its host's ports busy. */
  earlierGbps?: number | undefined;
}

/** As in the spec, which will do for it. */
export interface BurnInLimits {
  linkFlaps?: number | undefined;
  throughputSag?: number | undefined;
  errorCounters?: { [Kind in ErrorKind]?: number | undefined } | undefined;
}

export interface BurnInSetting extends Omit<Effort, 'timeNs'> {
  /** In the order of the host list. */
  ports: readonly PortToLoad[];
  /** How long each must be loaded. */
  timeNs: number;
  limits: BurnInLimits;
  seed: number;
  /** The last that `onProgress` was given before the leader died or was stopped. */
  soFar?: BurnIn | null | undefined;
  signal: AbortSignal;
  /** Soon after each event, every few seconds between them, and at the end. What it is given is not changed later. */
  onProgress(burnIn: BurnIn): void | Promise<void>;
}

/**
 * Each port has one that passes, or at least one that fails or is untested. One whose subject has no host is about a
 * leaf, or about ports between which the burn-in could not tell.
 */
export interface BurnInFinding extends Finding {
  /** A place in the setting's `ports`. */
  port?: number;
  expected: string;
  measured: string;
  /** What clears its partners. */
  control: string | null;
  counters: MovedCounter[];
}

export interface BurnInResult {
  record: BurnIn;
  findings: BurnInFinding[];
}
