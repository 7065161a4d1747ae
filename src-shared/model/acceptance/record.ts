// acceptance.json: all that a sheet and the live grid show. A figure that was not measured is absent, never 0.

import * as z from 'zod';
import type { ProblemCode } from '../problem-codes.ts';
import { problemSchema } from '../problem-schema.ts';
import type { Labelled } from '../records.ts';
import { criteriaSchema } from '../verdict.ts';
import { burnInSchema } from './burn-in.ts';
import { acceptanceChecks, acceptanceStatuses, checkStatuses } from './checks.ts';
import { acceptanceSpecSchema } from './spec.ts';

const check = z.enum(acceptanceChecks);
const status = z.enum(acceptanceStatuses);

/** Each is absent where the host does not show it. */
const identity = z.object({
  guid: z.string().optional(),
  serialNumber: z.string().optional(),
  pciAddress: z.string().optional(),
  firmware: z.string().optional(),
  /** The board's id. */
  model: z.string().optional(),
});

const movedCounter = z.object({
  counter: z.string(),
  rise: z.number(),
  atLeast: z.enum(['saturated', 'reset']).optional(),
});

/** One adapter in one check. */
const result = z.object({
  status: z.enum(checkStatuses),
  /** What was measured, or why nothing was, in a few words. A failure's findings say the rest. */
  note: z.string().optional(),
});

/** The best of each where nothing contended. `Together` is with all of its host's adapters at once. */
const figures = z.object({
  sendGbps: z.number().optional(),
  receiveGbps: z.number().optional(),
  sendTogetherGbps: z.number().optional(),
  receiveTogetherGbps: z.number().optional(),
  /** Half a round trip. */
  latencyNs: z.number().optional(),
  /** The slower direction, to or from its GPU's memory. */
  gpuGbps: z.number().optional(),
});

/** An earlier acceptance in which the adapter at this place was tested, or was to be. */
const attempt = z.object({
  acceptanceId: z.string(),
  startedAt: z.iso.datetime(),
  status,
  identity,
  /** The messages of its findings that failed. */
  failures: z.array(z.object({ check, message: z.string() })),
});

const adapter = z.object({
  device: z.string(),
  /** The name of its follower, as problems and commands give it. */
  alias: z.string(),
  rail: z.int().optional(),
  identity,
  status,
  checks: z.record(check, result),
  figures,
  /** The payload rate that its link and PCIe slot allow. */
  ceilingGbps: z.number().optional(),
  /** The error counters that moved while it was tested. Absent if they could not be read. */
  counters: z.array(movedCounter).optional(),
  /** Oldest first. */
  history: z.array(attempt),
  /** The adapter that an earlier acceptance found in its place. */
  replaces: identity.optional(),
});

const host = z.object({
  host: z.string(),
  /** Its rack or leaf. */
  group: z.string().optional(),
  /** `pass` only once the acceptance has finished. */
  status,
  /** Why it failed or is untested, in one sentence. */
  reason: z.string().optional(),
  /** The acceptance that gave these results. A retest keeps those of the hosts that had passed. */
  testedIn: z.string(),
  /** When that one began. */
  testedAt: z.iso.datetime(),
  /** Empty if it could not be reached. */
  adapters: z.array(adapter),
});

const finding = z.object({
  /** With no `host`, it is a fault of a leaf, a rail or the fabric, and is charged to no host. */
  subject: z.object({
    host: z.string().optional(),
    device: z.string().optional(),
    group: z.string().optional(),
    rail: z.number().optional(),
  }),
  code: z.custom<ProblemCode>((code) => typeof code === 'string'),
  status: z.enum(['pass', 'warn', 'fail', 'untested']),
  message: z.string(),
  remedy: z.string().nullable(),
  evidence: z.array(z.string()),
  /** Absent where it is about no one check, as with a host that cannot be reached. */
  check: check.optional(),
  /** These three are words with their units: "at least 350 Gb/s". */
  expected: z.string().optional(),
  measured: z.string().optional(),
  /** The measurement that clears its partners. */
  control: z.string().optional(),
  /** Of a fault that is charged to no host: those whose ports it lies between or above. */
  involves: z.array(z.string()).optional(),
  /** Of its adapter, like the next. */
  counters: z.array(movedCounter).optional(),
  identity: identity.optional(),
  /** One shell command that reproduces it. */
  command: z.string().optional(),
});

/** One thing that the hosts were held to. */
const limit = z.object({
  check,
  /** "Bandwidth of a port", "Firmware". */
  name: z.string(),
  /** In words, with its unit. */
  value: z.string(),
  /** `ceiling` is what a port's own link and slot allow. `default` is VerbsLab's own. */
  source: z.enum(['spec', 'majority', 'ceiling', 'default']),
});

export const acceptanceSchema = z.object({
  id: z.string(),
  name: z.string(),
  tags: z.array(z.string()),
  verbslabVersion: z.string(),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
  /** Each time that it went on after being cut short. */
  resumedAt: z.array(z.iso.datetime()).optional(),
  leader: z.object({ hostname: z.string(), pid: z.number() }),
  /** `local`, or the hosts as they were given. */
  target: z.string(),
  /** `failed` is the acceptance's own breakdown, and no verdict on the hosts. */
  state: z.enum(['running', 'finished', 'failed', 'interrupted']),
  /** Null unless it is running. */
  progress: z.object({ check: check.nullable(), activity: z.string() }).nullable(),
  /** The name of the spec's file. Null if there was none. */
  specName: z.string().nullable(),
  /** Its `burnInNs` is the burn-in that was asked for, by the file or by a flag. */
  spec: acceptanceSpecSchema,
  limits: z.array(limit),
  /** What the delivery's hosts had when it was first tested. A retest holds its few hosts to this. */
  majority: z.record(z.string(), z.array(z.object({ value: z.string().nullable(), count: z.int() }))).optional(),
  skipped: z.array(check),
  /** The ports that the choice of devices left out, such as "7 of 8 compute rails". */
  leftOut: z.string().optional(),
  /** Null until one has begun. A retest that needs none keeps the earlier one. */
  burnIn: burnInSchema.nullable(),
  /** The window of each bandwidth measurement. */
  timeNs: z.number(),
  seed: z.int(),
  /** The thresholds that every adapter is held to. */
  criteria: criteriaSchema.nullable(),
  /** The acceptances that this one retests, oldest first. */
  retestOf: z.array(z.string()),
  /** In the order of their list. */
  hosts: z.array(host),
  findings: z.array(finding),
  /** What was typical, and what could not be judged. */
  notes: z.array(z.string()),
  /** What ended the acceptance before its time. */
  problems: z.array(problemSchema),
});

export type Acceptance = z.infer<typeof acceptanceSchema> & Labelled;
export type AcceptedHost = z.infer<typeof host>;
export type AcceptedAdapter = z.infer<typeof adapter>;
export type AdapterIdentity = z.infer<typeof identity>;
export type AdapterFigures = z.infer<typeof figures>;
export type CheckResult = z.infer<typeof result>;
export type AcceptanceFinding = z.infer<typeof finding>;
export type AcceptanceLimit = z.infer<typeof limit>;
