// Connections and work completions that failed, in words.
import type { Problem } from '../../src-shared/model/problem.ts';
import type { CallError } from '../addon.ts';
import { errnoName } from '../call-errors.ts';

export const CHECK_THE_PATH =
  'Check the cable and switch, that the two addresses can ping each other, and that no firewall drops the traffic (UDP port 4791 for RoCE).';

/** `path` is "from 192.0.2.1 to gpu02 (192.0.2.2)". */
export function connectionProblem(error: CallError, path: string): Problem {
  const name = errnoName(error.errno);
  if (name === 'ETIMEDOUT' || name === 'EHOSTUNREACH' || name === 'ENETUNREACH') {
    const why =
      name === 'ENETUNREACH' ? 'there is no route' : 'nothing answered when its hardware address was asked for';
    return {
      kind: 'fabric',
      code: 'path-dead',
      message: `RDMA packets ${path} are not arriving: ${why} (${name}).`,
      remedy: CHECK_THE_PATH,
    };
  }
  return {
    kind: 'device',
    code: 'qp-not-connected',
    message: `could not connect a queue pair ${path}: ${error.message}.`,
    remedy: 'Check that both ends use one address family and RoCE version: "verbslab doctor" shows them.',
  };
}

export const SEE_KERNEL_LOG = 'Look at the kernel log (dmesg) on both hosts.';
export const UNDER_LOAD =
  'Look for a link that went down, a peer that died, or drops under congestion (PFC and ECN settings, error counters).';

/** By ibv_wc_status: its name, what it means, and what to try. */
export const completionStatuses: Record<number, [string, string, string?]> = {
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
  const name = completionStatuses[status]?.[0];
  return `status ${status}${name ? `, ${name}` : ''}; vendor code 0x${vendorCode.toString(16)}`;
}
