// Failed operations and device events, in words.

import { counted, formatBytes, formatCount } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { operationTraits } from '../../src-shared/rdma/traffic/traits.ts';
import type { DeviceEvent, EngineFailure } from '../addon.ts';
import { errnoInWords } from '../call-errors.ts';
import { CHECK_THE_PATH, completionStatuses, SEE_KERNEL_LOG, statusInWords, UNDER_LOAD } from '../connect/problems.ts';

const RETRY_EXCEEDED = 12;
/** IBV_EVENT_PORT_ERR. */
const PORT_ERROR = 10;

/** Where a failure happened. */
export interface Place {
  /** "queue pair 3 of pattern 1". */
  queuePair: string;
  /** "from 192.0.2.1 to gpu02 (192.0.2.2)". */
  path: string;
  /** Whether anything has got through to that peer in this run. */
  pathHasWorked: boolean;
}

export const SUSPECT_THE_HOSTS =
  'Suspect the memory, PCIe slot or adapter of either host: the link itself is guarded by checksums.';

export const hex = (byte: number): string => `0x${byte.toString(16).padStart(2, '0')}`;

export function failureProblem(failure: EngineFailure, { queuePair, path, pathHasWorked }: Place): Problem {
  const traits = Object.values(operationTraits).find(({ wrOpcode }) => wrOpcode >= 0 && wrOpcode === failure.opcode);
  const name = traits?.name ?? 'receive';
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
    case 'gpu-copy':
      return {
        kind: 'device',
        code: 'gpu-copy-failed',
        message: `could not copy a payload to or from its GPU, whose library gave error ${failure.code}.`,
        remedy: "Look for the GPU driver's errors in the kernel log (dmesg).",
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
          `has ${hex(failure.found)} at offset ${failure.offset}, where ${hex(failure.expected)} ${traits?.effect === 'atomic' ? 'should have been fetched' : 'was sent'}.`,
        remedy: SUSPECT_THE_HOSTS,
      };
    default: {
      const code = statusInWords(failure.code, failure.vendorCode);
      if (failure.code === RETRY_EXCEEDED && !pathHasWorked) {
        const message = `RDMA packets ${path} are not arriving: the first ${name} on ${queuePair} got no answer (${code}).`;
        return { kind: 'fabric', code: 'path-dead', message, remedy: CHECK_THE_PATH };
      }
      const [, meaning, remedy] = completionStatuses[failure.code] ?? [
        '',
        'the adapter reported an error',
        SEE_KERNEL_LOG,
      ];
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
  14: ['a shared receive queue failed', 'fatal'],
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
