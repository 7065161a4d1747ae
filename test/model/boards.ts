// Adapters as their drivers show them: ids, names, and what each counter counts.

/** What a port has done so far. Bytes include the packets' headers. */
export const NO_TOTALS = {
  sentBytes: 0,
  receivedBytes: 0,
  sentPackets: 0,
  receivedPackets: 0,
  /** Times that the port, as a sender, was held back by a full link further on. */
  slowed: 0,
  /** The same, as the receiver of that traffic. */
  marked: 0,
  /** Packets that arrived damaged, and that their sender then sent again. */
  damaged: 0,
  resent: 0,
  linkDowns: 0,
};
export type Totals = typeof NO_TOTALS;

/** A counter's total and how much of it makes one count. With null it never moves. */
export type CounterTable = Record<string, [total: keyof Totals, unit: number] | null>;

/** Takes `name`, `name=total` and `name=total/unit`. */
function counters(text: string): CounterTable {
  const entries = text
    .trim()
    .split(/\s+/)
    .map((entry) => entry.split(/[=/]/));
  return Object.fromEntries(
    entries.map(([name, total, unit = 1]) => [name, total ? [total as keyof Totals, Number(unit)] : null]),
  );
}

/** A family's `counters` and `hw_counters` folders, and what `ethtool -S` shows for its interfaces. */
export interface CounterNames {
  port?: CounterTable;
  hw?: CounterTable;
  ethtool?: CounterTable;
}

const PORT = `port_xmit_data=sentBytes/4 port_rcv_data=receivedBytes/4 port_xmit_packets=sentPackets
  port_rcv_packets=receivedPackets port_xmit_discards port_rcv_remote_physical_errors port_rcv_switch_relay_errors
  port_xmit_constraint_errors port_rcv_constraint_errors local_link_integrity_errors excessive_buffer_overrun_errors
  link_error_recovery VL15_dropped`;
const MLX5 = `out_of_buffer out_of_sequence=damaged packet_seq_err=resent duplicate_request implied_nak_seq_err
  local_ack_timeout_err rnr_nak_retry_err req_cqe_error resp_cqe_error`;

const mlx5InfiniBand = {
  port: counters(
    `${PORT} port_xmit_wait=slowed/0.0001 symbol_error=damaged port_rcv_errors=damaged link_downed=linkDowns`,
  ),
  hw: counters(MLX5),
};
const mlx5Ethernet = {
  port: counters(`${PORT} port_xmit_wait symbol_error port_rcv_errors link_downed`),
  hw: counters(`${MLX5} np_ecn_marked_roce_packets=marked np_cnp_sent=marked rp_cnp_handled=slowed rp_cnp_ignored
    roce_adp_retrans rx_icrc_encapsulated`),
  // A priority's pause frame counts in its own counter and in the port's.
  ethtool:
    counters(`tx_bytes_phy=sentBytes rx_bytes_phy=receivedBytes rx_crc_errors_phy=damaged rx_symbol_err_phy=damaged
    rx_discards_phy tx_discards_phy rx_pause_ctrl_phy=slowed/10 tx_pause_ctrl_phy rx_prio3_pause=slowed/10 tx_prio3_pause
    rx_prio3_discards rx_prio3_buf_discard link_down_events_phy=linkDowns tx_pause_storm_warning_events
    tx_pause_storm_error_events`),
};
const bnxt = {
  hw: counters(`tx_bytes=sentBytes rx_bytes=receivedBytes tx_pkts=sentPackets rx_pkts=receivedPackets
    tx_roce_only_bytes=sentBytes rx_roce_only_bytes=receivedBytes tx_roce_errors rx_roce_errors tx_roce_discards
    rx_roce_discards to_retransmits seq_err_naks_rcvd=resent max_retry_exceeded rnr_naks_rcvd oos_drop_count=damaged
    rx_out_of_buffer tx_cnp_pkts=marked rx_cnp_pkts=slowed rx_ecn_marked_pkts=marked`),
  ethtool: counters(`rx_fcs_err_frames=damaged rx_pause_frames tx_pause_frames rx_pfc_ena_frames_pri3=slowed/10
    tx_pfc_ena_frames_pri3 rx_stat_discard rx_discard_packets_cos0 rx_discard_packets_cos4 link_down_events=linkDowns`),
};
const ionic = {
  hw: counters(`tx_rdma_ucast_bytes=sentBytes rx_rdma_ucast_bytes=receivedBytes tx_rdma_ucast_pkts=sentPackets
    rx_rdma_ucast_pkts=receivedPackets tx_rdma_cnp_pkts=marked rx_rdma_cnp_pkts=slowed rx_rdma_ecn_pkts=marked
    req_rx_pkt_seq_err=resent resp_rx_outouf_seq=damaged tx_rdma_retx_pkts=resent tx_rdma_ack_timeout
    req_rx_rnr_retry_err resp_rx_outof_buf`),
  ethtool: counters('frames_rx_bad_fcs=damaged frames_rx_pause frames_tx_pause frames_rx_pripause=slowed/10'),
};
const efa = {
  hw: counters(`tx_bytes=sentBytes rx_bytes=receivedBytes tx_pkts=sentPackets rx_pkts=receivedPackets rx_drops
    rdma_read_bytes rdma_write_bytes rdma_write_recv_bytes`),
};

export type PcieLink = [gigatransfersPerSecond: number, lanes: number];

export interface Board {
  title: string;
  driver: string;
  /** Adapters' names start with it. */
  prefix: string;
  vendorId: number;
  deviceId: number;
  boardId?: string;
  firmware: string;
  pcie: PcieLink;
  /** By link layer. */
  counters: Record<string, CounterNames>;
  hasRoceV1?: boolean;
}

const mellanox = {
  driver: 'mlx5_core',
  prefix: 'mlx5_',
  vendorId: 0x15b3,
  counters: { infiniband: mlx5InfiniBand, ethernet: mlx5Ethernet },
  hasRoceV1: true,
};
const connectX = (title: string, deviceId: number, boardId: string, firmware: string, pcie: PcieLink): Board => ({
  ...mellanox,
  title,
  deviceId,
  boardId,
  firmware,
  pcie,
});

export const boards = {
  connectX6Lx: connectX('ConnectX-6 Lx', 0x101f, 'MT_0000000531', '26.43.1014', [16, 8]),
  connectX6Dx: connectX('ConnectX-6 Dx', 0x101d, 'MT_0000000359', '22.43.1014', [16, 16]),
  connectX7: connectX('ConnectX-7', 0x1021, 'MT_0000000838', '28.43.1014', [32, 16]),
  connectX7Bridge: connectX('ConnectX-7 mezzanine', 0x1021, 'MT_0000001121', '28.43.1014', [16, 2]),
  connectX8: connectX('ConnectX-8', 0x1023, 'MT_0000001167', '40.44.1036', [64, 16]),
  connectXVirtual: connectX('ConnectX virtual function', 0x101e, 'MT_0000000838', '28.43.1014', [32, 16]),
  thor2: {
    title: 'BCM57608',
    driver: 'bnxt_en',
    prefix: 'bnxt_re',
    vendorId: 0x14e4,
    deviceId: 0x1760,
    firmware: '231.2.63.0',
    pcie: [32, 16],
    counters: { ethernet: bnxt },
    hasRoceV1: true,
  },
  pollara: {
    title: 'Pollara 400',
    driver: 'ionic',
    prefix: 'ionic_',
    vendorId: 0x1dd8,
    deviceId: 0x1002,
    firmware: '1.117.1-a-63',
    pcie: [32, 16],
    counters: { ethernet: ionic },
  },
  efa: {
    title: 'Elastic Fabric Adapter',
    driver: 'efa',
    prefix: 'rdmap',
    vendorId: 0x1d0f,
    deviceId: 0xefa1,
    firmware: '0.0.0.0',
    pcie: [16, 8],
    counters: { none: efa },
  },
} satisfies Record<string, Board>;
