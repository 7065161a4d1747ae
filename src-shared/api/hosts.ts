import { z } from 'zod';
import {
  EXPECTED_GBPS_RANGE,
  type FabricNumber,
  fabricNumberRanges,
  type HostEntry,
  type HostListReading,
  type HostListSummary,
  hostFieldNames,
  hostListFormats,
} from '../model/hosts/host-list.ts';
import type { LoginNotice, LoginQuestion, UnknownHostKey } from '../model/hosts/ssh-questions.ts';
import type { Problem } from '../model/problem.ts';
import { sshClients } from '../model/target.ts';
import type { DiagnosisDigest } from '../presentation/diagnosis-digest.ts';
import { call, event, noArgs, pickedFile } from './define.ts';
import { MOST_LOCAL_FOLLOWERS } from './limits.ts';

function fabricNumber(name: FabricNumber): z.ZodOptional<z.ZodInt> {
  const [least, most] = fabricNumberRanges[name];
  return z.int().min(least).max(most).optional();
}

/** What is given here replaces the hosts' own settings, as the command line's flags do. */
const fabric = z
  .strictObject({
    device: z.string().optional(),
    ibPort: fabricNumber('ibPort'),
    gidIndex: fabricNumber('gidIndex'),
    mtuBytes: fabricNumber('mtuBytes'),
    serviceLevel: fabricNumber('serviceLevel'),
    pkeyIndex: fabricNumber('pkeyIndex'),
    trafficClass: fabricNumber('trafficClass'),
    expectedGbps: z.number().min(EXPECTED_GBPS_RANGE[0]).max(EXPECTED_GBPS_RANGE[1]).optional(),
  })
  .optional();

/** As --exclude and --skip-failed-hosts. They hold for one study, and change no list. */
const absences = { exclude: z.array(z.string()).optional(), skipFailedHosts: z.boolean().optional() };

/** Where followers run: on this computer, or on the hosts of a saved list. */
export const runTarget = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('local'), fabric, followers: z.int().min(2).max(MOST_LOCAL_FOLLOWERS).optional() }),
  z.object({ kind: z.literal('list'), name: z.string(), fabric, ...absences }),
]);
export type RunTarget = z.infer<typeof runTarget>;

/** A study can also run on the hosts that an earlier record kept, whatever has become of their list. */
export const studyTarget = z.discriminatedUnion('kind', [
  ...runTarget.options,
  z.object({ kind: z.literal('record'), id: z.string().min(1), fabric, ...absences }),
]);

export type StudyTarget = z.infer<typeof studyTarget>;

export type SshQuestion = { kind: 'hostKeys'; keys: readonly UnknownHostKey[] } | LoginQuestion;

/** A question that waits for the user. Main holds it, so a page that is loaded again shows it again. */
export type OpenQuestion = SshQuestion & { id: string };

const name = z.string();
const hosts = z.array(z.string());

/** Text in any format of host list. The format is found from the text unless given. */
const hostsSource = z.object({
  text: z.string(),
  format: z.enum(hostListFormats).optional(),
  group: z.string().optional(),
});
export type HostsSource = z.infer<typeof hostsSource>;

export interface HostsPreview extends HostListReading {
  /** `hosts` has only the first of them. */
  hostCount: number;
}

/** Settings as they were typed. Empty text clears one. */
const typedSettings = z.partialRecord(z.enum(['name', ...hostFieldNames]), z.string());
export type TypedSettings = z.infer<typeof typedSettings>;

/** A saved list's name, or null for this computer. */
const place = z.object({ list: name.nullable() });

export interface HostStatus {
  host: string;
  /** A host that is `reached` waits for the others, since all are judged together. */
  state: 'waiting' | 'working' | 'reached' | 'good' | 'warning' | 'bad' | 'stopped';
  label: string;
  detail?: string;
}

/** A check of some hosts, or their cleaning. Main keeps the last one for each list. */
export interface HostVisit {
  purpose: 'check' | 'clean';
  startedAtMs: number;
  state: 'running' | 'finished' | 'stopped' | 'failed';
  /** The list was edited after it began. */
  isStale: boolean;
  device: string | null;
  hosts: HostStatus[];
  /** Of a check that finished. */
  digest: DiagnosisDigest | null;
  inspectedCount: number;
  /** Why it failed. */
  problems: readonly Problem[];
  warnings: Problem[];
}

const path = z
  .string()
  .trim()
  .regex(/^\P{Cc}*$/u, 'Give a path on one line')
  .default('');

/** Empty text stands for the default. */
export const deploymentSettings = z.object({
  remoteDir: path,
  nodeRuntime: path,
  knownHosts: path,
  sshClient: z.enum(sshClients).default('auto'),
  /** A time, as --grace takes it. */
  grace: z.string().max(40).optional(),
});
export type DeploymentSettings = z.infer<typeof deploymentSettings>;

export const hostsApi = {
  lists: call(noArgs).returns<HostListSummary[]>(),
  listsChanged: event<null>(),
  list: call(z.object({ name })).returns<HostEntry[]>(),
  /** Comes before the answer to the call that changed it. */
  listChanged: event<{ name: string; hosts: HostEntry[] }>(),
  /** A workbook gives the text of its sheet of hosts. */
  readFile: call(pickedFile).returns<string>(),
  /** With `into`, hosts that this list has already are left out. With `groupsOnly`, it shows what `setGroups` does. */
  preview: call(
    z.object({ source: hostsSource, into: name.optional(), groupsOnly: z.boolean().optional() }),
  ).returns<HostsPreview>(),
  create: call(z.object({ name, source: hostsSource })).returns(),
  add: call(z.object({ name, source: hostsSource })).returns(),
  /** Gives the list's hosts the groups that they have in `source`, and adds no host. */
  setGroups: call(z.object({ name, source: hostsSource })).returns(),
  /** Returns what is wrong with each bad entry. If there is one, nothing is changed. */
  set: call(z.object({ name, hosts, settings: typedSettings })).returns<TypedSettings>(),
  drop: call(z.object({ name, hosts })).returns(),
  /** The hosts that `putBack` would bring back: the last that were dropped since the app started. */
  takenOut: call(z.object({ name })).returns<string[]>(),
  putBack: call(z.object({ name })).returns(),
  /** A run that needs fewer hosts than the list has takes the first. */
  moveToTop: call(z.object({ name, hosts })).returns(),
  rename: call(z.object({ name, to: name })).returns(),
  duplicate: call(z.object({ name, to: name })).returns(),
  remove: call(z.object({ name })).returns(),

  deployment: call(noArgs).returns<DeploymentSettings>(),
  setDeployment: call(deploymentSettings).returns(),

  /** These two answer at once, and `visit` tells how they go on. */
  check: call(runTarget).returns(),
  clean: call(z.object({ name })).returns(),
  stopVisit: call(place).returns(),
  /** With `host`, the digest is of that host alone. */
  visit: call(place.extend({ host: z.string().optional() })).returns<HostVisit | null>(),
  visitChanged: event<{ list: string | null }>(),

  /** The oldest first. */
  questions: call(noArgs).returns<OpenQuestion[]>(),
  /** What logins that are still waiting have been told. `questionsChanged` covers these too. */
  notices: call(noArgs).returns<LoginNotice[]>(),
  questionsChanged: event<null>(),
  /** Null declines. Any text accepts host keys. */
  answer: call(z.object({ id: z.string(), answer: z.string().nullable() })).returns(),
};
