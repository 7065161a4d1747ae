// The experiments of `bw` and `lat`: perftest's tests, with its defaults for size, depth and inline data.

import { NS_PER_MS, NS_PER_SECOND, nsToDuration } from '../../src-shared/common/duration.ts';
import { counted, formatGbps } from '../../src-shared/common/units.ts';
import { type FieldIssue, isError } from '../../src-shared/model/experiment/diagnostic.ts';
import { sizeLabel, sizeText } from '../../src-shared/presentation/size-table.ts';
import { operationNames } from '../../src-shared/rdma/traffic/operations.ts';
import { type RailsName, railsByName, type ShapeName, shapesByName } from '../../src-shared/rdma/traffic/shapes.ts';
import {
  ATOMIC_BYTES,
  carriesPayload,
  isAtomic,
  isSend,
  transportsByName,
} from '../../src-shared/rdma/traffic/traits.ts';
import { create, type Init } from '../../src-shared/wire/codec.ts';
import {
  ArrivalTimeDistributionType,
  CompletionQueuePolicy,
  type Experiment,
  Opcode,
  type TrafficPattern,
  Transport,
} from '../../src-shared/wire/generated/messages.ts';
import { checkConfig } from './check-config.ts';
import { withDefaults } from './defaults.ts';
import { LONGEST_DURATION_NS } from './limits.ts';
import { type MemorySettings, memoryFrom, namesGpuMemory } from './memory.ts';
import { type Posting, postingToFill } from './posting-to-fill.ts';

export const operationsByName = {
  write: Opcode.RDMA_OP_WRITE,
  read: Opcode.RDMA_OP_READ,
  send: Opcode.RDMA_OP_SEND_RECEIVE,
  'write-imm': Opcode.RDMA_OP_WRITE_IMMEDIATE,
  'send-imm': Opcode.RDMA_OP_SEND_WITH_IMMEDIATE_RECEIVE,
  'fetch-add': Opcode.RDMA_OP_FETCH_ADD,
  'cmp-swap': Opcode.RDMA_OP_COMPARE_SWAP,
} as const;

export const connectionsByName = {
  RC: Transport.CONNECTION_TYPE_RC,
  UC: Transport.CONNECTION_TYPE_UC,
  UD: Transport.CONNECTION_TYPE_UD,
} as const;

export type PerftestName = 'bw' | 'lat';

/** What a user may set. Each has its flag in `shells/cli/options/perftest-flags.ts`. */
export interface PerftestSettings extends MemorySettings {
  op?: keyof typeof operationsByName;
  connection?: keyof typeof connectionsByName;
  /** In bytes. */
  sizes?: readonly number[];
  allSizes?: boolean;
  /** For each QP. */
  iterations?: number;
  /** With both margins. */
  durationNs?: number;
  marginNs?: number;
  qps?: number;
  txDepth?: number;
  postList?: number;
  cqMod?: number;
  inlineBytes?: number;
  bidirectional?: boolean;
  rateGbps?: number;
  qpTimeout?: number;
  flowLabel?: number;
  threads?: number;
  rdmaCm?: boolean;
  srq?: boolean;
  shape?: ShapeName;
  rails?: RailsName;
  /** In place of a shape. Ends are hosts or aliases, and `label` replaces `flowLabel`. */
  flows?: readonly { from: string; to: string; label?: number }[];
}

export interface PerftestRequest extends PerftestSettings {
  test: PerftestName;
  /** The measured window. */
  timeNs?: number;
  /** The path MTU, where the user has set one. */
  mtuBytes?: number;
}

export interface PerftestSize {
  sizeBytes: number;
  /** Only what differs from the defaults, so that it reads well as a file. */
  config: Experiment;
  /** Null in a latency test. */
  posting: Posting | null;
  issues: FieldIssue[];
}

export interface PerftestPlan {
  test: PerftestName;
  name: string;
  description: string;
  sizes: PerftestSize[];
}

/** What a count in an experiment holds. */
export const LARGEST_INT32 = 2 ** 31 - 1;

const DEFAULT_SIZES = { bw: 65_536, lat: 2 };
const ALL_SIZES = Array.from({ length: 23 }, (_, index) => 2 ** (index + 1));
const TX_DEPTH = 128;
const INLINE_BYTES = { write: 220, send: 236, datagram: 188 };
/** RoCE's on a link of 1,500 bytes. The ports' own is not known until the hosts have been inspected. */
const SAFE_MTU_BYTES = 1024;
/** A shorter window gets a warning, and has no worst second. */
const TIME_NS = NS_PER_SECOND;
const MARGIN_NS = 20 * NS_PER_MS;

function opOf(request: PerftestRequest): keyof typeof operationsByName {
  // The CPU cannot watch a GPU's memory for a plain WRITE.
  const write = request.test === 'lat' && namesGpuMemory(request) ? 'write-imm' : 'write';
  return (
    request.op ??
    (request.srq || !transportsByName[request.connection ?? 'RC'].carries.includes('writes') ? 'send' : write)
  );
}

/** A QP belongs to one thread. */
export const qpsOf = ({ qps, threads = 1 }: PerftestSettings): number => qps ?? threads;

function sizesOf(request: PerftestRequest): readonly number[] {
  const { test, sizes, allSizes, connection = 'RC', mtuBytes = SAFE_MTU_BYTES } = request;
  if (isAtomic(operationsByName[opOf(request)])) return sizes ?? [ATOMIC_BYTES];
  const most = transportsByName[connection].isConnected ? Number.POSITIVE_INFINITY : mtuBytes;
  return sizes ?? (allSizes ? ALL_SIZES.filter((size) => size <= most) : [Math.min(DEFAULT_SIZES[test], most)]);
}

/** A size that is too large for it goes without, unless the user's own threshold fits no size and must be warned of. */
function inlineBytesAt(sizeBytes: number, request: PerftestRequest): number {
  const { test, connection, inlineBytes: given } = request;
  const op = operationsByName[opOf(request)];
  const usual = connection === 'UD' ? INLINE_BYTES.datagram : isSend(op) ? INLINE_BYTES.send : INLINE_BYTES.write;
  const threshold = given ?? (test === 'lat' && carriesPayload(op) && !namesGpuMemory(request) ? usual : 0);
  const isIdle = given !== undefined && sizesOf(request).every((size) => size > given);
  return sizeBytes <= threshold || isIdle ? threshold : 0;
}

/** A count runs from cold, as in perftest, and its time is only a deadline: a minute more than 1 Gb/s would take. */
function timesAt(sizeBytes: number, request: PerftestRequest): { timeNs: number; marginNs: number } {
  const { iterations, rateGbps = 1, durationNs, marginNs, timeNs } = request;
  if (durationNs !== undefined) {
    const margin = marginNs ?? Math.round(durationNs / 4);
    return { timeNs: Math.max(0, durationNs - 2 * margin), marginNs: margin };
  }
  if (iterations === undefined) return { timeNs: timeNs ?? TIME_NS, marginNs: marginNs ?? MARGIN_NS };
  const eachNs = 100_000 + (sizeBytes * 8) / Math.min(1, rateGbps);
  const deadlineNs = (60 + Math.floor((iterations * qpsOf(request) * eachNs) / NS_PER_SECOND)) * NS_PER_SECOND;
  return { timeNs: timeNs ?? Math.min(deadlineNs, LONGEST_DURATION_NS), marginNs: marginNs ?? 0 };
}

function loadOf({ test, txDepth = TX_DEPTH, rateGbps }: PerftestRequest, isPingPong: boolean): Init<TrafficPattern> {
  if (test === 'lat') return isPingPong ? {} : { outstandingPerQp: 1 };
  // As in perftest, the QPs share one CQ.
  const shared = { completionQueuePolicy: CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_SHARED_CQ };
  if (rateGbps === undefined) return { ...shared, outstandingPerQp: txDepth };
  const arrivalTimeDistributionType = ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_FIXED;
  const openLoopParameters = { offeredLoadGbps: rateGbps, arrivalTimeDistributionType };
  return { ...shared, openLoopParameters, overrideQueueDepth: txDepth };
}

function patternAt(sizeBytes: number, request: PerftestRequest, posting: Posting | null): Init<TrafficPattern> {
  const { test, connection = 'RC', shape = 'pairs', rails, iterations = 0, bidirectional } = request;
  const opCode = operationsByName[opOf(request)];
  // A READ or an atomic needs no answer from its target, so its latency is that of a stream with one in flight.
  const pingPong = test === 'lat' && carriesPayload(opCode);
  const { timeNs, marginNs } = timesAt(sizeBytes, request);
  return {
    connectionType: connectionsByName[connection],
    shapedTraffic: {
      shape: shapesByName[shape],
      rails: rails && railsByName[rails],
      qpsPerFlow: test === 'bw' ? qpsOf(request) : undefined,
      iterations: iterations * qpsOf(request),
      bidirectional,
      pingPong,
    },
    ...loadOf(request, pingPong),
    threads: request.threads,
    sharedReceiveQueue: request.srq,
    trafficCharacteristics: {
      opRatio: [{ opCode }],
      sizeDistributionParamsInBytes: { mean: sizeBytes },
      experimentTime: nsToDuration(timeNs),
      bufferTime: marginNs > 0 ? nsToDuration(marginNs) : undefined,
      batchSize: posting?.postList,
      signalEvery: posting?.cqMod,
      timeEvery: test === 'lat' && !pingPong ? 1 : undefined,
      inlineThreshold: inlineBytesAt(sizeBytes, request),
      timeout: request.qpTimeout,
      firstFlowLabel: request.flowLabel,
    },
  };
}

const namesIn = ({ flows = [] }: PerftestSettings): string[] => [
  ...new Set(flows.flatMap(({ from, to }) => [from, to])),
];

/** Each named flow is a pair of its own, so that it can have its own label. */
function patternsAt(sizeBytes: number, request: PerftestRequest, posting: Posting | null): Init<TrafficPattern>[] {
  const names = namesIn(request);
  const patterns = request.flows?.map(({ from, to, label = request.flowLabel }, globalTrafficId) => {
    const { shapedTraffic: shaped, ...rest } = patternAt(sizeBytes, { ...request, flowLabel: label }, posting);
    const ends = { initiator: names.indexOf(from), target: names.indexOf(to) };
    const flows = [{ ...ends, repeat: shaped?.qpsPerFlow ?? 1 }];
    return {
      ...rest,
      globalTrafficId,
      participants: { specificFollowers: { participant: [ends.initiator, ends.target] } },
      ...(shaped?.pingPong
        ? { pingpongTraffic: ends }
        : { explicitTraffic: { flows, bidirectional: shaped?.bidirectional } }),
    };
  });
  return patterns ?? [patternAt(sizeBytes, request, posting)];
}

function describePosting({ postList, cqMod }: Posting): string {
  return `${counted(postList, 'WR')} to a post, ${cqMod > 1 ? `1 in ${cqMod}` : 'each'} signalled`;
}

/** Each choice with the sizes that have it, or by itself where all do. */
export function postingsOf(sizes: readonly PerftestSize[], describe: (posting: Posting) => string): string {
  const spans = new Map<string, number[]>();
  for (const { posting, sizeBytes } of sizes)
    if (posting) spans.set(describe(posting), [...(spans.get(describe(posting)) ?? []), sizeBytes]);
  const where = (own: number[]): string => {
    const [least, most] = [Math.min(...own), Math.max(...own)].map(sizeLabel);
    return least === most ? ` at ${least}` : ` from ${least} to ${most}`;
  };
  return [...spans].map(([text, own]) => text + (spans.size > 1 ? where(own) : '')).join('; ');
}

function describe(request: PerftestRequest, postings: string): string {
  const { test, connection = 'RC', shape = 'pairs', rails, txDepth = TX_DEPTH, rateGbps } = request;
  const { memory = 'host', targetMemory = memory } = request;
  const op = operationNames[operationsByName[opOf(request)]];
  const parts = [
    `${op} ${test === 'bw' ? 'bandwidth' : 'latency'} on ${connection}`,
    `${request.flows ? counted(request.flows.length, 'named flow') : shape}${rails === 'cross' ? ' across rails' : ''}${request.bidirectional ? ' both ways' : ''}`,
    namesGpuMemory(request) && `${memory} memory${targetMemory === memory ? '' : ` to ${targetMemory} memory`}`,
    request.rdmaCm && 'RDMA CM',
    request.srq && 'SRQ',
    test === 'bw' && `${counted(qpsOf(request), 'QP')} of depth ${txDepth} to a flow`,
    rateGbps !== undefined && `${formatGbps(rateGbps)} from each sender`,
  ];
  return [parts.filter(Boolean).join(', '), postings].filter(Boolean).join('; ');
}

/** An experiment for each size, checked. */
export function planPerftest(request: PerftestRequest): PerftestPlan {
  const { test, txDepth = TX_DEPTH, postList, cqMod, rateGbps } = request;
  const sizes = sizesOf(request).map((sizeBytes): PerftestSize => {
    const isPaced = rateGbps !== undefined;
    const posting = test === 'bw' ? postingToFill({ sizeBytes, txDepth, postList, cqMod, isPaced }) : null;
    const config = create('Experiment', {
      description: describe(request, posting ? describePosting(posting) : ''),
      trafficPatterns: patternsAt(sizeBytes, request, posting),
      followerNames: namesIn(request),
      memory: memoryFrom(request),
      rdmaCm: request.rdmaCm,
    });
    const issues = checkConfig(withDefaults(config));
    return { sizeBytes, config, posting, issues: issues.some(isError) ? issues.filter(isError) : issues };
  });
  const [only, second] = sizes;
  const name = `${test} ${opOf(request)}${only && !second ? ` ${sizeText(only.sizeBytes)}` : ''}`;
  return { test, name, description: describe(request, postingsOf(sizes, describePosting)), sizes };
}
