// What a campaign does besides its experiments, and where. It is stored, so fields are only ever added.
import * as z from 'zod';
import type { HostEntry } from '../hosts/host-list.ts';
import type { ParameterValue, TrialBudget } from './record.ts';

const localCommand = z.object({ args: z.tuple([z.string()], z.string()), timeLimitNs: z.number() });
/** An empty `onHosts` means every host. */
const hostCommand = localCommand.extend({ sudo: z.boolean(), onHosts: z.array(z.number()), delayNs: z.number() });

/** The times at which commands run, in order, with their names in a campaign file. */
export const stageNames = {
  setUp: 'set_up',
  before: 'before',
  timedCommand: 'timed_command',
  after: 'after',
  tearDown: 'tear_down',
} as const;

export type Stage = keyof typeof stageNames;
export const stages = Object.keys(stageNames) as Stage[];

/** For reading, not for a shell. Where each argument ends is plain, and no character is invisible. */
export function commandText(args: readonly string[]): string {
  return args
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ')
    .replaceAll(/\p{C}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

/** One configuration, apart from its config. */
export const procedureSchema = z.object({
  /** Empty for the only one of a file that names none. */
  name: z.string(),
  env: z.record(z.string(), z.string()),
  send: z.array(z.object({ from: z.string(), to: z.string(), private: z.boolean() })),
  fetch: z.array(z.string()),
  setUp: z.array(hostCommand),
  before: z.array(hostCommand),
  timedCommand: z.array(hostCommand),
  after: z.array(hostCommand),
  tearDown: z.array(hostCommand),
});

/** Both run on this computer, in `folder`. */
export const hostSourceSchema = z.object({ acquire: localCommand, release: localCommand, folder: z.string() });

export type LocalCall = z.infer<typeof localCommand>;
export type HostCall = z.infer<typeof hostCommand>;
export type Procedure = z.infer<typeof procedureSchema>;
export type HostSupply = z.infer<typeof hostSourceSchema>;

/** What a file would do, to be shown before it runs. */
export interface CampaignOverview {
  kind: 'sweep' | 'campaign';
  name: string;
  description: string;
  tags: string[];
  trials: number;
  /** More trials may then follow those that `trials`, `pointCount` and `plannedNs` count. */
  untilConclusive?: TrialBudget;
  parameters: string[];
  combinations: {
    label: string;
    values: Record<string, ParameterValue>;
    /** An index into `procedures`. */
    procedure: number;
    /** 0 for a timed command. */
    groupSize: number;
    /** Its config is sized by the hosts, and `groupSize` holds only on this computer. */
    takesAll?: boolean;
    /** For a timed command, its time limit. */
    plannedNs: number;
  }[];
  pointCount: number;
  /** Of every point, without set-up and the commands around it. */
  plannedNs: number;
  procedures: Procedure[];
  /** The file's own, which a target replaces. */
  hosts: HostEntry[];
  hostSupply: HostSupply | null;
}
