import { z } from 'zod';
import type { BurnInEvent } from '../model/acceptance/burn-in.ts';
import { type AcceptanceStatus, acceptanceChecks } from '../model/acceptance/checks.ts';
import type { Acceptance, AcceptanceFinding, AcceptedHost } from '../model/acceptance/record.ts';
import type { Diagnostic } from '../model/experiment/diagnostic.ts';
import type { Standing } from '../model/records.ts';
import type { Verdict } from '../model/verdict.ts';
import type { AcceptanceGrid } from '../presentation/acceptance/grid.ts';
import type { CheckTally, FindingRow } from '../presentation/acceptance/summary.ts';
import type { Fact } from '../presentation/run-facts.ts';
import { call, event, pickedFile } from './define.ts';
import { studyTarget } from './hosts.ts';

const id = z.string().min(1);

/** All of an acceptance but the evidence on each host, which would be megabytes. */
export interface OpenedAcceptance
  extends Pick<Acceptance, 'id' | 'name' | 'note' | 'state' | 'progress' | 'limits' | 'notes' | 'problems'> {
  standing: Standing;
  verdict: Verdict | null;
  /** What it is doing. Null unless this app is running it. */
  activity: string | null;
  canRetest: boolean;
  about: Fact[];
  basis: string;
  hosts: Record<AcceptanceStatus, number>;
  tallies: CheckTally[];
  grid: AcceptanceGrid;
  fabricFaults: AcceptanceFinding[];
  /** Of hosts. */
  failures: FindingRow[];
  warnings: FindingRow[];
  notTested: string[];
  /** The latest few. */
  events: BurnInEvent[];
}

export interface HostEvidence {
  host: AcceptedHost;
  findings: AcceptanceFinding[];
  events: BurnInEvent[];
}

export const acceptApi = {
  /** These two answer with the new acceptance's id, once it has begun. An empty `burnIn` leaves that to the spec. */
  start: call(
    z.object({
      target: studyTarget,
      spec: z.object({ name: z.string().min(1), text: z.string() }).nullable(),
      skipped: z.array(z.enum(acceptanceChecks)),
      burnIn: z.string(),
    }),
  ).returns<string>(),
  retest: call(z.object({ id })).returns<string>(),
  stop: call(z.object({ id })).returns(),
  open: call(z.object({ id })).returns<OpenedAcceptance>(),
  host: call(z.object({ id, host: z.string() })).returns<HostEvidence>(),
  changed: event<{ id: string }>(),
  checkSpec: call(z.object({ text: z.string() })).returns<Diagnostic[]>(),
  readSpec: call(pickedFile).returns<string>(),
  /** From what the hosts have. No traffic is sent. */
  draftSpec: call(z.object({ target: studyTarget })).returns<string>(),
};
