// run.json: what a run was, how it ended, and its totals. A figure that was not measured is null, never 0.

import * as z from 'zod';
import { shapeNames } from '../../rdma/traffic/shapes.ts';
import { transportNames } from '../../rdma/traffic/traits.ts';
import type { GpuUse, Granted, HistogramData, Placement } from '../../wire/generated/messages.ts';
import { formats } from '../formats.ts';
import type { FabricChoice, Inventory } from '../hosts/inventory.ts';
import type { MovedCounter } from '../probes/counters.ts';
import type { PortCheck } from '../probes/port-checks.ts';
import { probeUnits } from '../probes/probes.ts';
import type { ProbeResult } from '../probes/results.ts';
import type { Problem } from '../problem.ts';
import type { Labelled } from '../records.ts';
import { collectiveSchema } from './collective.ts';

/** A type that is declared elsewhere, of which a reader checks only the fields that it cannot do without. */
function having<T>(fields: z.ZodRawShape): z.ZodType<T> {
  return z.looseObject(fields) as unknown as z.ZodType<T>;
}

const figure = z.number().nullable();
const problemFields = {
  kind: z.string(),
  code: z.string().default('unstated'),
  message: z.string(),
  remedy: z.string().optional(),
};

/** What was timed. Unlike measures are never merged. `unstated` is an open loop timed by another program. */
export const latencyMeasure = z.enum([
  'post-to-completion',
  'due-to-completion',
  'post-to-local-completion',
  'due-to-local-completion',
  'half-round-trip',
  'unstated',
]);

const distribution = z.object({
  samples: figure,
  meanNs: figure,
  minNs: figure,
  p50Ns: figure,
  p99Ns: figure,
  p999Ns: figure,
  p9999Ns: figure,
  maxNs: figure,
  /** Null in `parts`, to keep the file small, and where a follower sent only percentiles. */
  histogram: having<HistogramData>({ buckets: z.array(z.number()), counts: z.array(z.number()) }).nullable(),
});

const latency = distribution.extend({ measure: latencyMeasure });
const probeFigures = { total: figure, rate: figure, max: figure };
const rates = { gbps: figure, opsPerSecond: figure };

/** Of one initiator in one pattern, or of a group of them. */
const totals = z.object({
  /** Some of the traffic is missing, because a follower was lost or stopped. */
  partial: z.boolean(),
  /** Completed inside the windows, and their payload. */
  operations: figure,
  bytes: figure,
  /** The length of the union of the windows, which the rates are taken over. */
  windowNs: figure,
  /** If so, a group's rate is the plain sum of its members'. */
  windowsCoincide: z.boolean(),
  ...rates,
  /** The slowest second that every member covers whole. `startNs` counts from the start of the traffic. */
  worstSecond: z.object({ startNs: z.number(), gbps: z.number(), opsPerSecond: z.number() }).nullable(),
  /** Null unless every member runs an open loop. */
  offeredGbps: figure,
  /** One for each measure. */
  latencies: z.array(latency),
  validatedOperations: figure,
});

const operationTotals = z.object({
  operation: z.string(),
  sizeBytes: z.number(),
  operations: figure,
  ...rates,
  latency: latency.nullable(),
});

/** Where latency runs from the due instant: its two parts, and the operations that never found room. */
const dueParts = {
  dueToPost: distribution.nullable(),
  postToCompletion: distribution.nullable(),
  neverPosted: figure,
};

/** One initiator in one pattern. */
const part = totals.extend({
  followerId: z.number(),
  patternId: z.number(),
  /** The follower's own totals, its live intervals added up, or the figures of a plain VerbsMarks result. */
  source: z.enum(['detail', 'intervals', 'result']),
  windowStartNs: z.number(),
  windowEnd: z.enum(['time', 'count', 'stopped']).nullable(),
  byOperation: z.array(operationTotals),
  ...dueParts,
});

const pattern = z.object({
  id: z.number(),
  traffic: z.enum(['explicit', 'uniform-random', 'incast', 'ping-pong', 'bandwidth', 'collective', 'unknown']),
  /** Only of shaped traffic. */
  shape: z.enum(shapeNames).optional(),
  rails: z.enum(['same', 'cross']).optional(),
  collective: collectiveSchema.optional(),
  connection: z.enum(transportNames),
  sharedReceiveQueue: z.boolean().optional(),
  /** What the config leads one to expect. Each latency names its own. */
  measure: latencyMeasure,
  initiatorIds: z.array(z.number()),
  /** As planned, from the start of the traffic. */
  startNs: z.number(),
  windowStartNs: z.number(),
  windowEndNs: z.number(),
  endNs: z.number(),
  /** How many operations each initiator was to measure, or to stop at. */
  iterations: figure,
  maxOperations: figure,
  totals: totals.nullable(),
  byOperation: z.array(operationTotals),
  ...dueParts,
  /** On UC and UD, the messages that take a receive, over the whole run. Null unless every follower gave its counts. */
  datagrams: z.object({ sent: z.number(), received: z.number(), lost: z.number() }).nullable(),
  /** Plain WRITEs on UC, of which it is not known whether they arrived. */
  unseenWrites: z.number().optional(),
  /** Over the whole run: by the initiators' completions, and by the final values at the targets. */
  atomics: z.object({ completed: z.number(), applied: z.number() }).optional(),
  /** Jain's index over its flows' rates: 1 where all are equal, and 1/flows where one has everything. */
  fairness: z.object({ index: z.number(), flows: z.number() }).optional(),
  /** In an incast: from the instant when a burst was due until its last batch completed. */
  burstTimes: distribution.nullable(),
  fabricSkewNs: figure,
});

const follower = z.object({
  id: z.number(),
  alias: z.string(),
  host: z.string(),
  address: z.string(),
  /** Its host's rack or leaf, if the list gave it. */
  group: z.string().optional(),
  /** Null for a follower that has only the VerbsMarks service. */
  verbslabVersion: z.string().nullable(),
  choice: having<FabricChoice>({ device: z.string() }).nullable(),
  setUp: z
    .object({
      granted: z.array(having<Granted>({ patternId: z.number(), cores: z.array(z.number()) })),
      protectionDomains: z.number(),
      memoryRegions: z.number(),
      bufferBytes: z.number(),
      relaxedOrdering: z.boolean(),
      /** Null where the host does not say which NUMA node the adapter is on, and absent from version 0.1.0. */
      placement: having<Placement>({ bufferNodes: z.array(z.number()), queueNodes: z.array(z.number()) }).nullish(),
      /** Null where its buffers were in host memory, and absent from version 0.1.0. */
      gpu: having<GpuUse>({ kind: z.string(), address: z.string() }).nullish(),
      /** Absent from version 0.1.0. */
      rdmaCm: z.boolean().optional(),
    })
    .nullable(),
  /** Its clock less the leader's, just before the start. */
  clock: z.object({ offsetNs: z.number(), uncertaintyNs: z.number() }).nullable().default(null),
  lateStartNs: figure,
  /** What it initiated. Null for a pure target. */
  totals: totals.nullable(),
  /** Payload that left and reached its port, whoever initiated it. */
  sentGbps: figure,
  receivedGbps: figure,
  /** Its busier direction over `choice.ceilingGbps`: 1 is all of it. */
  ceilingShare: figure,
});

/** One follower in one shaped pattern. */
const adapterRow = z.object({
  patternId: z.number(),
  followerId: z.number(),
  alias: z.string(),
  host: z.string(),
  group: z.string().nullable(),
  device: z.string().nullable(),
  rail: figure,
  /** By alias. Empty where it has more than two. */
  partners: z.array(z.string()),
  /** Payload, whoever initiated it. */
  sentGbps: figure,
  receivedGbps: figure,
  /** Of what it initiated. In a test of latency, both ends have their pair's. */
  p50Ns: figure,
  p99Ns: figure,
  rankedBy: z.enum(['rate', 'latency']),
  /** Its speed over the median of those that the shape treats alike. Null if it was not compared. */
  shareOfUsual: figure,
  /** `flow` where the cause may be either end of `slowFlow`, or the way between them. */
  apart: z.enum(['adapter', 'flow']).nullable(),
  slowFlow: z.object({ from: z.string(), to: z.string() }).nullable(),
});

const directionCheck = z.looseObject({
  payloadBytes: z.number(),
  countedBytes: figure,
  counters: z.array(z.string()),
  status: z.string(),
});

export const runRecordSchema = z.object({
  format: z.literal(formats.run.format),
  version: z.number(),
  /** Null, like the other facts that it does not hold, for a bare ResultReport. */
  verbslabVersion: z.string().nullable(),
  id: z.string(),
  /** The experiment's name, such as its file's. */
  name: z.string(),
  description: z.string(),
  tags: z.array(z.string()),
  /** `local`, or the hosts as the user named them. */
  target: z.string(),
  /** SHA-256 of config.textpb: the same for every run of one experiment. */
  configDigest: z.string(),
  seed: figure,
  outcome: z.enum(['running', 'passed', 'failed', 'interrupted']),
  /** The first of `problems`, as a sentence. */
  cause: z.string().nullable(),
  problems: z.array(having<Problem>(problemFields)),
  /** Each once, with everyone that it came from. */
  warnings: z.array(
    having<
      Pick<Problem, 'kind' | 'code' | 'message' | 'remedy' | 'values'> & { followerIds: number[]; hosts: string[] }
    >({
      ...problemFields,
      followerIds: z.array(z.number()),
      hosts: z.array(z.string()),
    }),
  ),
  startedAt: z.iso.datetime().nullable(),
  trafficStartedAt: z.iso.datetime().nullable(),
  endedAt: z.iso.datetime().nullable(),
  leader: z.object({ hostname: z.string(), pid: z.number() }).nullable(),
  plannedNs: z.number(),
  /** The followers started within this of each other. */
  skewBoundNs: figure,
  devices: z.array(z.string()),
  /** False on the `tcp` device, and null where no follower named its device. */
  rdma: z.boolean().nullable(),
  cluster: totals.nullable(),
  patterns: z.array(pattern),
  followers: z.array(follower),
  parts: z.array(part),
  /** Only where a pattern has a shape: pattern by pattern, the slowest first. */
  adapters: z.array(adapterRow).optional(),
  hosts: z.array(z.object({ name: z.string(), inventory: having<Inventory>({}).nullable() })),
  /** For each port that was watched, from before the set-up until after the traffic. See PortErrors. */
  errorCounters: z
    .array(
      z.object({
        followerId: z.number(),
        label: z.string(),
        watched: z.number(),
        complete: z.boolean(),
        moved: z.array(having<MovedCounter>({ counter: z.string(), kind: z.string(), rise: z.number() })),
      }),
    )
    .default([]),
  /** Each probe that ran from the start to the end. Absent from version 0.1.0. */
  probes: z
    .array(
      having<ProbeResult>({
        name: z.string(),
        metric: z.string(),
        unit: z.enum(probeUnits),
        ...probeFigures,
        highest: z.array(z.object({ followerId: z.number(), ...probeFigures })),
      }),
    )
    .optional(),
  /** Each port's payload beside its own byte counters. */
  portChecks: z
    .array(having<PortCheck>({ label: z.string(), sent: directionCheck, received: directionCheck }))
    .default([]),
});

/** As it is read, it carries the label that a user has given it. */
export type RunRecord = z.infer<typeof runRecordSchema> & Labelled;
export type RunOutcome = RunRecord['outcome'];
export type FoldedWarning = RunRecord['warnings'][number];
export type PatternRecord = z.infer<typeof pattern>;
export type FollowerRecord = z.infer<typeof follower>;
export type AdapterRow = z.infer<typeof adapterRow>;
export type PartRecord = z.infer<typeof part>;
export type Totals = z.infer<typeof totals>;
export type OperationTotals = z.infer<typeof operationTotals>;
export type Distribution = z.infer<typeof distribution>;
export type Latency = z.infer<typeof latency>;
export type LatencyMeasure = z.infer<typeof latencyMeasure>;
