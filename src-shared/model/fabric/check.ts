// fabric.json: one fabric check. A figure that was not measured is null, never 0.

import * as z from 'zod';
import { bufferSettings } from '../buffer-settings.ts';
import { problemSchema } from '../problem-schema.ts';
import type { Labelled } from '../records.ts';
import { criteriaSchema } from '../verdict.ts';

export const checkExportFormats = ['json', 'csv', 'html'] as const;
export type CheckExportFormat = (typeof checkExportFormats)[number];

export const MOST_OVERSUBSCRIPTION = 64;

const figure = z.number().nullable();
/** A place in `members`. */
const memberId = z.int().min(0);

/** The best of each where nothing contended. `Together` is with all of its host's adapters at once. */
const portFigures = z.object({
  sendGbps: figure,
  receiveGbps: figure,
  sendTogetherGbps: figure,
  receiveTogetherGbps: figure,
  latencyNs: figure,
});

/** One port of one host. */
const member = z.object({
  alias: z.string(),
  host: z.string(),
  /** Only members of one rail are paired. 0 where hosts have one port each. */
  rail: z.int(),
  device: z.string(),
  address: z.string(),
  mtuBytes: z.number(),
  serviceLevel: z.number(),
  trafficClass: z.number(),
  /** The payload rate that its link and PCIe slot allow. Null where the host's CPU plays the adapter. */
  ceilingGbps: figure,
  /** Rate, PCIe, firmware and so on, in words. */
  facts: z.record(z.string(), z.string()),
  /** The error counters that moved during the check. Null if they could not be read. */
  errorCounters: z
    .array(z.object({ counter: z.string(), rise: z.number(), atLeast: z.enum(['saturated', 'reset']).optional() }))
    .nullable(),
  /** If so, a path between two such members that `paths` leaves out carried both test messages. */
  reachTested: z.boolean(),
  /** Its host's rack or leaf. */
  group: z.string().optional(),
  /** Its link layer and address family, and whether it is on a compute rail. Only like ports are compared. */
  network: z.string().optional(),
  /** Of a bond. */
  cables: z.int().optional(),
  /** Its part of its PCIe link, where it shares a card with other members. */
  slotShareGbps: z.number().optional(),
  figures: portFigures.optional(),
  /** Why a direction of it has no figure. */
  untested: z.string().optional(),
  /** The GPU that held its buffers, and how they were registered. */
  gpu: z.object({ address: z.string(), registration: z.string() }).optional(),
});

const reading = z.object({
  gbps: figure,
  /** Half the round trip of a ping-pong that `from` began: the median, and the 99th percentile. */
  latencyNs: figure,
  latencyP99Ns: figure,
});

export const pathStates = ['ok', 'dead', 'mtu', 'fails'] as const;

/** One direction of one pair. */
const path = reading.extend({
  from: memberId,
  to: memberId,
  /** `mtu` passes small messages only. `fails` passes both test messages, and breaks under traffic. */
  state: z.enum(pathStates),
  error: z.string().nullable(),
});

/** One path measured again, with no other traffic. A control is a path that ought to be sound. */
const retest = reading.extend({ from: memberId, to: memberId, role: z.enum(['suspect', 'control']) });

/** `label` is the first of its QPs' flow labels. */
const flow = z.object({ from: memberId, to: memberId, queuePairs: z.int(), label: z.int() });

const finding = z.object({
  question: z.enum(['reach', 'port', 'host', 'load', 'path']).optional(),
  symptom: z.enum(['dead', 'mtu', 'fails', 'slow', 'latency']),
  /** What the fault follows. `host` is both directions of one member, and `direction` is one direction of a pair. */
  follows: z.enum(['sending', 'receiving', 'host', 'direction', 'pair', 'group', 'fabric']),
  /** For a direction, the sender first. */
  members: z.array(memberId),
  headline: z.string(),
  evidence: z.array(z.string()),
  remedy: z.string(),
  retests: z.array(retest),
  rail: z.int().optional(),
  group: z.string().optional(),
  /** Its members were found to be a group by measurement. */
  isInferred: z.boolean().optional(),
  /** In Gb/s, or in ns for `latency`. `control` is what sound ones gave with the same partners. */
  figures: z.object({ expected: z.number(), measured: z.number(), control: figure }).optional(),
  /** Those that reproduce it. */
  flows: z.array(flow).optional(),
});

const verdict = z.object({
  status: z.enum(['healthy', 'suspects', 'inconclusive']),
  headline: z.string(),
  suspects: z.array(finding),
  /** What was typical, what was cleared, and what could not be judged. */
  notes: z.array(z.string()),
  /** Of a healthy one: the hosts, ports, uplinks and routes that it does not cover. */
  leftOut: z.string().optional(),
});

/** Under load, as shares of line rate. */
const loadFigures = z.object({
  rails: z.array(z.object({ rail: z.int(), bisectionShare: figure, crossRailShare: figure })),
  groupPairs: z.array(z.object({ rail: z.int(), from: z.string(), to: z.string(), share: z.number() })),
});

export const fabricCheckSchema = z
  .object({
    id: z.string(),
    verbslabVersion: z.string(),
    startedAt: z.iso.datetime(),
    endedAt: z.iso.datetime().nullable(),
    leader: z.object({ hostname: z.string(), pid: z.number() }),
    /** `local`, or the hosts as they were given. */
    target: z.string(),
    tags: z.array(z.string()).default([]),
    /** The thresholds that every path is held to. */
    criteria: criteriaSchema.nullable().default(null),
    quick: z.boolean(),
    /** The window of each bandwidth measurement. */
    timeNs: z.number(),
    /** Flow labels and partners are drawn from it. */
    seed: z.int().optional(),
    /** As it was stated: 2 for 2:1. */
    oversubscription: z.number().optional(),
    /** Absent for host memory. */
    buffers: bufferSettings.optional(),
    /** How long it was expected to take. */
    plannedNs: z.number().optional(),
    state: z.enum(['running', 'finished', 'failed', 'interrupted']),
    verdict: verdict.nullable(),
    /** Hosts that were left out or lost, and whatever ended the check. */
    problems: z.array(problemSchema),
    warnings: z.array(problemSchema),
    members: z.array(member),
    /** Those that were measured or are broken. */
    paths: z.array(path),
    /** If so, `paths` is empty, and they are in paths.ndjson. */
    pathsApart: z.boolean().optional(),
    pathCount: z.int().optional(),
    rails: z.array(z.object({ rail: z.int(), soundGbps: figure })).optional(),
    load: loadFigures.optional(),
    areGroupsInferred: z.boolean().optional(),
  })
  .superRefine(({ members, paths, verdict: judged }, context) => {
    const strays = (ids: number[]): boolean => ids.some((id) => id >= members.length);
    const ends = (some: readonly { from: number; to: number }[]): number[] =>
      some.flatMap(({ from, to }) => [from, to]);
    if (strays(ends(paths))) context.addIssue({ code: 'custom', path: ['paths'] });
    if (judged?.suspects.some((one) => strays([...one.members, ...ends(one.retests), ...ends(one.flows ?? [])])))
      context.addIssue({ code: 'custom', path: ['verdict', 'suspects'] });
  });

export type FabricCheck = z.infer<typeof fabricCheckSchema> & Partial<Labelled>;
export type CheckMember = z.infer<typeof member>;
export type CheckPath = z.infer<typeof path>;
export type Flow = z.infer<typeof flow>;
export type PortFigures = z.infer<typeof portFigures>;
export type LoadFigures = z.infer<typeof loadFigures>;
export type Reading = z.infer<typeof reading>;
export type Retest = z.infer<typeof retest>;
export type Suspect = z.infer<typeof finding>;
export type FabricVerdict = z.infer<typeof verdict>;

export type Metric = 'bandwidth' | 'latency';

export interface Direction {
  from: number;
  to: number;
}

export interface CheckProgress {
  activity: string;
  /** Of the rounds. The retests that follow cannot be counted beforehand. */
  done: number;
  total: number;
  measuring: Direction[];
}

/** A line of the history. */
export interface CheckHeading extends Pick<FabricCheck, 'id' | 'startedAt' | 'target' | 'quick' | 'state'> {
  hostCount: number;
  status: FabricVerdict['status'] | null;
  headline: string;
  leftOut?: string;
}
