import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { limitRow, repeat } from './lib/measure.mjs';

export const name = 'probes';
export const about = "what the default probes cost a host, with this machine's procfs and a made-up adapter";

const SECONDS = 8;
const counters = {
  counters: `port_xmit_data port_rcv_data symbol_error port_rcv_errors port_rcv_remote_physical_errors link_downed
    port_rcv_switch_relay_errors link_error_recovery port_xmit_constraint_errors port_rcv_constraint_errors VL15_dropped
    local_link_integrity_errors excessive_buffer_overrun_errors port_xmit_discards`,
  hw_counters: `rnr_nak_retry_err out_of_buffer local_ack_timeout_err roce_adp_retrans out_of_sequence packet_seq_err
    implied_nak_seq_err duplicate_request np_ecn_marked_roce_packets np_cnp_sent rp_cnp_handled rp_cnp_ignored
    rx_icrc_encapsulated`,
};

// In a process of its own, all the CPU time is the probes'.
const program = `
  import { ProbeRunner } from './agent/probes/probe-runner.ts';
  import { probedHost } from './agent/probes/host.ts';
  import { defaultProbes } from './src-main/experiment/probes/defaults.ts';
  const [root, device, addon] = process.argv.slice(2);
  let values = 0;
  const runner = new ProbeRunner(
    { device, ibPort: 1, gidIndex: 0, address: '127.0.0.1' },
    { ...probedHost(require(addon)), root },
    (batch) => (values += JSON.stringify(batch).match(/"value":\\d/g)?.length ?? 0),
  );
  const orders = defaultProbes.map((probe) => ({ probe, fromNs: 0, reports: true }));
  runner.begin({ orders, watchesErrors: true, isFirstOnHost: true }).then(() => {
    const before = process.cpuUsage();
    runner.startIn(0);
    setTimeout(() => runner.finish().then(() => {
      const { user, system } = process.cpuUsage(before);
      console.log(JSON.stringify({ values, cpuSeconds: (user + system) / 1e6 }));
    }), ${SECONDS * 1000});
  });`;

function makeHost(folder) {
  const port = join(folder, 'sys/class/infiniband/mlx5_0/ports/1');
  for (const [family, names] of Object.entries(counters)) {
    mkdirSync(join(port, family), { recursive: true });
    for (const counter of names.split(/\s+/)) writeFileSync(join(port, family, counter), '1\n');
  }
  mkdirSync(join(port, 'gid_attrs/ndevs'), { recursive: true });
  writeFileSync(join(port, 'gid_attrs/ndevs/0'), 'lo\n');
  symlinkSync('/proc', join(folder, 'proc'));
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  const outfile = join(folder, 'probes.cjs');
  const percentOfCore = async (device) => {
    const args = [outfile, folder, device, join(root, 'dist', 'agent', 'verbslab.node')];
    const { values, cpuSeconds } = JSON.parse(
      (await promisify(execFile)(process.execPath, args, { timeout: 60_000 })).stdout,
    );
    if (values < 3 * (SECONDS - 1)) throw new SetupError(`The probes gave only ${values} values.`);
    return (100 * cpuSeconds) / SECONDS;
  };
  const row = async (work, device) =>
    limitRow({ work, unit: '% of a core', samples: await repeat(() => percentOfCore(device), 3), under: 1 });
  try {
    makeHost(folder);
    buildSync({ stdin: { contents: program, resolveDir: root }, bundle: true, platform: 'node', outfile });
    return [
      await row('Default probes on the tcp device', 'tcp'),
      await row("Default probes on 27 files named like an mlx5 adapter's counters", 'mlx5_0'),
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
