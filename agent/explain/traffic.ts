// Failed operations and device events, in words.

import { counted, formatBytes, formatCount } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { operationNames } from '../../src-shared/rdma/traffic/operations.ts';
import { RdmaOp } from '../../src-shared/wire/generated/messages.ts';
import type { DeviceEvent, EngineFailure } from '../addon.ts';
import { errnoInWords } from './errno.ts';
import { CHECK_THE_PATH } from './setup.ts';

/** Each operation's ibv_wr_opcode. */
export const opcodes: ReadonlyMap<RdmaOp, number> = new Map([
  [RdmaOp.RDMA_OP_WRITE, 0],
  [RdmaOp.RDMA_OP_WRITE_IMMEDIATE, 1],
  [RdmaOp.RDMA_OP_SEND_RECEIVE, 2],
  [RdmaOp.RDMA_OP_SEND_WITH_IMMEDIATE_RECEIVE, 3],
  [RdmaOp.RDMA_OP_READ, 4],
]);

const RETRY_EXCEEDED = 12;
/** IBV_EVENT_PORT_ERR. */
const PORT_ERROR = 10;
const SEE_KERNEL_LOG = 'Look at the kernel log (dmesg) on both hosts.';
const UNDER_LOAD =
  'Look for a link that went down, a peer that died, or drops under congestion (PFC and ECN settings, error counters).';

/** By ibv_wc_status: its name, what it means, and what to try. */
const statuses: Record<number, [string, string, string?]> = {
  1: ['local length error', 'the message is larger than its receive buffer, or than the port allows'],
  2: ['local queue pair error', 'the adapter refused the request as malformed', SEE_KERNEL_LOG],
  4: ['local protection error', 'the adapter could not use the local buffer', 'Check the IOMMU settings and dmesg.'],
  5: ['flushed', 'the queue pair had already failed', 'The cause is in an earlier error, here or at the peer.'],
  7: ['bad response', 'the peer answered with something unexpected', 'Check that both ends use the same MTU.'],
  8: ['local access error', 'a WRITE with immediate data could not be placed'],
  9: ['remote invalid request', 'the peer refused the request', 'Check that both ends agree on MTU and read depth.'],
  10: ['remote access error', 'the peer refused the memory key or the address', "Look at the peer's log."],
  11: ['remote operation error', "the peer's adapter could not carry it out", SEE_KERNEL_LOG],
  12: ['transport retries exceeded', 'the peer stopped acknowledging packets', UNDER_LOAD],
  13: ['receiver not ready', 'the peer had no receive posted', 'Raise num_prepost_receive_ops.'],
  16: ['remote abort', 'the peer gave the operation up'],
  19: ['fatal error', 'the adapter failed', SEE_KERNEL_LOG],
  20: ['response timeout', 'the answer never came', UNDER_LOAD],
  21: ['general error', 'the adapter gave no reason', SEE_KERNEL_LOG],
};

export function statusInWords(status: number, vendorCode: number): string {
  const name = statuses[status]?.[0];
  return `status ${status}${name ? `, ${name}` : ''}; vendor code 0x${vendorCode.toString(16)}`;
}

/** Where a failure happened. */
export interface Place {
  /** "queue pair 3 of pattern 1". */
  queuePair: string;
  /** "from 192.0.2.1 to gpu02 (192.0.2.2)". */
  path: string;
  /** Whether anything has got through to that peer in this run. */
  pathHasWorked: boolean;
}

const hex = (byte: number): string => `0x${byte.toString(16).padStart(2, '0')}`;

export function failureProblem(failure: EngineFailure, { queuePair, path, pathHasWorked }: Place): Problem {
  const op = [...opcodes].find(([, opcode]) => opcode === failure.opcode)?.[0];
  const name = op === undefined ? 'receive' : operationNames[op];
  const where = `on ${queuePair}, ${path}`;
  switch (failure.cause) {
    case 'post':
    case 'post-receive':
      return {
        kind: 'device',
        code: 'post-failed',
        message: `could not post a ${name} ${where}: ${errnoInWords(failure.code)}.`,
      };
    case 'poll':
      return {
        kind: 'device',
        code: 'poll-failed',
        message: `could not poll for completions ${where} (${failure.code}).`,
        remedy: SEE_KERNEL_LOG,
      };
    case 'backlog':
      return {
        kind: 'measurement',
        code: 'burst-backlog',
        message: `bursts finished faster than they could be recorded ${where}.`,
        remedy: 'Raise rest.',
      };
    case 'immediate':
      return {
        kind: 'validation',
        code: 'wrong-immediate-data',
        message: `a ${name} of ${formatBytes(failure.sizeBytes)} carried the immediate data ${failure.code} in place of its size, ${where}.`,
      };
    case 'mismatch':
      return {
        kind: 'validation',
        code: 'data-corrupted',
        message:
          `data was corrupted ${where}: ${name} number ${formatCount(failure.sequence + 1)} (${formatBytes(failure.sizeBytes)}) ` +
          `has ${hex(failure.found)} at offset ${failure.offset}, where ${hex(failure.expected)} was sent.`,
        remedy: 'Suspect the memory, PCIe slot or adapter of either host: the link itself is guarded by checksums.',
      };
    default: {
      const code = statusInWords(failure.code, failure.vendorCode);
      if (failure.code === RETRY_EXCEEDED && !pathHasWorked) {
        const message = `RDMA packets ${path} are not arriving: the first ${name} on ${queuePair} got no answer (${code}).`;
        return { kind: 'fabric', code: 'path-dead', message, remedy: CHECK_THE_PATH };
      }
      const [, meaning, remedy] = statuses[failure.code] ?? ['', 'the adapter reported an error', SEE_KERNEL_LOG];
      const when = failure.code === RETRY_EXCEEDED ? 'failed under load' : 'failed';
      const message = `a ${name} ${when} ${where}, after ${counted(failure.sequence, 'good one')}: ${meaning} (${code}).`;
      return { kind: 'fabric', code: 'completion-failed', message, remedy };
    }
  }
}

export function stallProblem(
  outstanding: number,
  seconds: number,
  pattern: string,
  { path, pathHasWorked }: Place,
): Problem {
  const what = `${counted(outstanding, 'outstanding operation')} of ${pattern} made no progress for ${seconds} s`;
  return pathHasWorked
    ? {
        kind: 'fabric',
        code: 'traffic-stalled',
        message: `traffic ${path} stalled under load: ${what}.`,
        remedy: UNDER_LOAD,
      }
    : {
        kind: 'fabric',
        code: 'path-dead',
        message: `RDMA packets ${path} are not arriving: ${what}.`,
        remedy: CHECK_THE_PATH,
      };
}

/** By ibv_event_type: what happened, and whether the run can go on. The rest are of no interest. */
const events: Record<number, [string, 'fatal' | 'warning']> = {
  0: ['a completion queue overflowed', 'fatal'],
  1: ['a queue pair failed', 'fatal'],
  2: ['it refused an invalid request from the peer', 'fatal'],
  3: ['it refused the peer access to memory, for a wrong key or address', 'fatal'],
  8: ['it has failed as a whole', 'fatal'],
  10: ['its link went down', 'fatal'],
  11: ['its LID changed', 'warning'],
  12: ['its P_Key table changed', 'warning'],
  13: ['the subnet manager changed', 'warning'],
  18: ['its GID table changed', 'warning'],
};

export function eventProblem(
  event: DeviceEvent,
  device: string,
  place?: Place,
): { problem: Problem; fatal: boolean } | undefined {
  const [what, severity] = events[event.type] ?? [];
  if (!what) return undefined;
  const where = place ? `, on ${place.queuePair}, ${place.path}` : '';
  const message = `${device} reported that ${what}${where} (device event ${event.type}).`;
  const remedy = event.port === undefined ? SEE_KERNEL_LOG : 'Check the cable and the switch port.';
  return {
    problem: {
      kind: place ? 'fabric' : 'device',
      code: event.type === PORT_ERROR ? 'link-went-down' : 'device-event',
      message,
      remedy,
    },
    fatal: severity === 'fatal',
  };
}
