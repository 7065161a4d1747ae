// Counters of an adapter's port and its interface: which of them tell of trouble, and how far one rose.
import { sumOf } from '../../common/collections.ts';
import type { FabricChoice } from '../hosts/inventory.ts';

/** Whose counters. A FabricChoice will do. */
export type CounterPlace = Pick<FabricChoice, 'device' | 'ibPort' | 'gidIndex' | 'address'>;

/**
 * By name, such as `port.symbol_error`, `hw.out_of_sequence` or `net.rx_dropped`. In decimal, because
 * 64 bits do not fit a number. A counter that the host lacks is not there.
 */
export type CounterReading = Record<string, string>;

export const errorKindLabels = {
  rnr: 'receiver not ready',
  retransmits: 'retransmits',
  sequence: 'sequence errors',
  congestion: 'ECN and CNP',
  pauses: 'pause frames',
  discards: 'discards',
  link: 'symbol and link errors',
  drops: 'drops',
} as const;

export type ErrorKind = keyof typeof errorKindLabels;
export const errorKinds = Object.keys(errorKindLabels) as ErrorKind[];

const anyOf = (...names: string[]): RegExp => new RegExp(`^(?:${names.join('|').replaceAll('.', '\\.')})$`);

/** The kernel's own count for an interface, which every driver has. */
export const CARRIER_DOWNS = 'net.carrier_down_count';
const driversFlaps = ['(port|hw).link_downed', 'ethtool.link_down_events(_phy)?'];
const flapNames = anyOf(...driversFlaps, CARRIER_DOWNS);

export const countsFlaps = (counter: string): boolean => flapNames.test(counter);

/** How often the link went down. A port's counters of that all count the same events. */
export function flapsAmong(rises: readonly { counter: string; rise: number }[]): number {
  return Math.max(0, ...rises.filter(({ counter }) => countsFlaps(counter)).map(({ rise }) => rise));
}

/** What a study that watches a port for a long time reads again and again. */
export interface PortHealth {
  /** Only the error counters. */
  counters: CounterReading;
  /** It changes when the host restarts. */
  bootId?: string | undefined;
}

// Each driver has its own names: those of mlx5, rxe, bnxt_re, irdma, ionic and erdma, and of their Ethernet drivers.
// bnxt_re has renamed some between kernels. "outouf" is ionic's own spelling.
const errorNames: Record<ErrorKind, RegExp> = {
  rnr: anyOf(
    'hw.(rnr_nak_retry_err|out_of_buffer|req_rnr_retries_exceeded)',
    'hw.(rcvd_rnr_err|send_rnr_err|retry_rnr_exceeded_err|rnr_naks_rcvd|rx_out_of_buffer)',
    'hw.(RNR (sent|received)|req_rx_rnr_retry_err|resp_tx_rnr_retry_err|resp_rx_outof_buf)',
  ),
  retransmits: anyOf(
    'hw.(local_ack_timeout_err|roce_adp_retrans|req_transport_retries_exceeded)',
    'hw.(completer_retry_err|retry_exceeded_err|to_retransmits|max_retry_exceeded|(tcp)?RetransSegs|RTO)',
    'hw.(tx_rdma_retx_pkts|tx_rdma_ack_timeout|req_tx_retry_excd_err)',
    'tcp.RetransSegs',
  ),
  sequence: anyOf(
    'hw.(out_of_sequence|packet_seq_err|implied_nak_seq_err|duplicate_request)',
    'hw.(rcvd_seq_err|out_of_seq_request|seq_err_naks_rcvd|(res_)?oos_drop_count|dup_req)',
    'hw.(Nak Sequence Error( Implied)?|Rcvd Out of order packets)',
    'hw.((req_rx|resp_tx)_pkt_seq_err|req_rx_impl_nak_seq_err|resp_rx_outouf_seq|resp_rx_dup_request)',
  ),
  congestion: anyOf(
    'hw.(np_ecn_marked_roce_packets|np_cnp_sent|rp_cnp_handled|rp_cnp_ignored)',
    'hw.(rx_ecn_marked_pkts|([rt]x|np)_cnp_pkts|RxECNMrkd|cnp(Sent|Handled|Ignored))',
    'hw.(rx_rdma_ecn_pkts|[rt]x_rdma_cnp_pkts)',
  ),
  pauses: anyOf(
    'ethtool.[rt]x_(pause|pause_frames|pause_ctrl_phy|flow_control_xoff)',
    'ethtool.([rt]x_prio\\d_pause|[rt]x_pfc_ena_frames_pri\\d|(link_xoff_[rt]x|[rt]x_priority_\\d_xoff)(.nic)?)',
    'ethtool.frames_[rt]x_(pri)?pause',
    'ethtool.tx_pause_storm_(warning|error)_events',
  ),
  discards: anyOf(
    'port.(port_xmit_discards|VL15_dropped|port_rcv_switch_relay_errors|port_(xmit|rcv)_constraint_errors)',
    'port.excessive_buffer_overrun_errors',
    'hw.([rt]x_roce_discards|ip[46]InDiscards|rx_rdma_mtu_discard_pkts)',
    'hw.[rt]x_(disable|[bp]ps_limit)_drop_cnt',
    'ethtool.([rt]x_discards_phy|rx_prio\\d_(discards|buf_discard|cong_discard))',
    'ethtool.(rx_stat_discard|rx_discard_packets_cos\\d)',
  ),
  link: anyOf(
    'port.(symbol_error|port_rcv_errors|port_rcv_remote_physical_errors|local_link_integrity_errors)',
    'port.link_error_recovery',
    'hw.(rx_icrc_encapsulated|[rt]x_roce_errors|CRC errors)',
    'net.[rt]x_errors',
    ...driversFlaps,
    CARRIER_DOWNS,
    'ethtool.(rx_symbol_err_phy|rx_crc_errors_phy|rx_fcs_err_frames|rx_crc_errors.nic|frames_rx_bad_fcs)',
  ),
  drops: anyOf('net.[rt]x_dropped', 'hw.send_err'),
};

/** Undefined for a counter that rises in healthy traffic too. */
export function errorKindOf(counter: string): ErrorKind | undefined {
  return errorKinds.find((kind) => errorNames[kind].test(counter));
}

/** The kinds of error that a port with these counters can show. */
export function errorKindsIn(reading: CounterReading): ErrorKind[] {
  const counters = Object.keys(reading);
  return errorKinds.filter((kind) => counters.some((counter) => errorNames[kind].test(counter)));
}

/** A port's total, and the counters that count the same events again, most of them for each priority. */
const repeats: [total: string, parts: RegExp][] = [
  ['ethtool.rx_pause_ctrl_phy', anyOf('ethtool.rx_prio\\d_pause')],
  ['ethtool.tx_pause_ctrl_phy', anyOf('ethtool.tx_prio\\d_pause')],
  ['ethtool.rx_discards_phy', anyOf('ethtool.rx_prio\\d_discards')],
  ['ethtool.rx_stat_discard', anyOf('ethtool.rx_discard_packets_cos\\d')],
  ['ethtool.link_down_events_phy', anyOf('port.link_downed')],
  [CARRIER_DOWNS, anyOf(...driversFlaps)],
];
/** The driver reads a total and its parts one after the other. */
const READ_APART = 1.01;

/** Counts each event once: by its parts, which say more, unless the total has events that they lack. */
export function withoutRepeats<Risen extends { counter: string; rise: number }>(rises: readonly Risen[]): Risen[] {
  const dropped = repeats.flatMap(([name, partNames]) => {
    const total = rises.find(({ counter }) => counter === name);
    const parts = total ? rises.filter(({ counter }) => partNames.test(counter)) : [];
    if (!total || parts.length === 0) return [];
    return total.rise > READ_APART * sumOf(parts, ({ rise }) => rise) ? parts : [total];
  });
  return rises.filter((one) => !dropped.includes(one));
}

/** InfiniBand's port counters stop at their highest value, and never wrap. The first matches give their widths. */
const portCounterBits: [RegExp, bigint[]][] = [
  [/^port\.(local_link_integrity|excessive_buffer_overrun)_errors$/, [4n]],
  [/^port\.(link_error_recovery|link_downed|port_\w+_constraint_errors)$/, [8n]],
  [/^port\.(symbol_error|port_rcv_\w*errors|port_xmit_discards|VL15_dropped)$/, [16n]],
  [/^port\./, [32n, 64n]],
];

/** They count in units of four bytes. */
export function isDataCounter(counter: string): boolean {
  return counter === 'port.port_xmit_data' || counter === 'port.port_rcv_data';
}

/** It rises in healthy traffic too, so it is compared between ports and is no error. */
export const TRANSMIT_WAITS = 'port.port_xmit_wait';

export interface Rise {
  /** In bytes for InfiniBand's data counters. */
  rise: number;
  /** If set, the true rise may be greater: the counter is stuck at its highest value, or was cleared meanwhile. */
  atLeast?: 'saturated' | 'reset';
}

export function riseOf(counter: string, before: bigint, after: bigint): Rise {
  const scaled = (count: bigint): number => Number(count) * (isDataCounter(counter) ? 4 : 1);
  const stopsAt = portCounterBits.find(([names]) => names.test(counter))?.[1];
  if (after >= before) {
    const rise = scaled(after - before);
    return stopsAt?.some((bits) => after === (1n << bits) - 1n) ? { rise, atLeast: 'saturated' } : { rise };
  }
  // Nothing says how wide the others are. A fall is a wrap if that makes it a short step over the top.
  for (const range of stopsAt ? [] : [1n << 32n, 1n << 64n]) {
    const step = after + range - before;
    if (before < range && step < range / 4n) return { rise: scaled(step) };
  }
  return { rise: scaled(after), atLeast: 'reset' };
}

export interface MovedCounter extends Rise {
  counter: string;
  kind: ErrorKind;
}

/** The error counters that rose, greatest rise first. One that is saturated or was reset is listed even with a rise of 0. */
export function movedAmong(rises: readonly Omit<MovedCounter, 'kind'>[]): MovedCounter[] {
  return withoutRepeats(rises)
    .flatMap(({ counter, ...moved }) => {
      const kind = (moved.rise > 0 || moved.atLeast) && errorKindOf(counter);
      return kind ? [{ counter, kind, ...moved }] : [];
    })
    .sort((a, b) => b.rise - a.rise);
}

/** Undefined unless both readings have it. */
export function riseBetween(counter: string, before: CounterReading, after: CounterReading): Rise | undefined {
  const [first, last] = [before[counter], after[counter]];
  return first === undefined || last === undefined ? undefined : riseOf(counter, BigInt(first), BigInt(last));
}

export function movedErrorCounters(before: CounterReading, after: CounterReading): MovedCounter[] {
  return movedAmong(
    Object.keys(after).flatMap((counter) => {
      const rise = riseBetween(counter, before, after);
      return rise ? { counter, ...rise } : [];
    }),
  );
}

/** Such as "hw.out_of_sequence +1,204". */
export function describeMoved({ counter, rise, atLeast }: Omit<MovedCounter, 'kind'>): string {
  if (rise === 0) return `${counter} unknown (${atLeast})`;
  return `${counter} +${rise.toLocaleString('en-US')}${atLeast ? ` or more (${atLeast})` : ''}`;
}
