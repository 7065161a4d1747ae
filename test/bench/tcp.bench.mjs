import { bandwidth, oneFlow, pattern } from '../support/experiments.mjs';
import { accuracyRow, alternate, ratioRow, repeat } from './lib/measure.mjs';
import { runLocally, serverAndClient } from './lib/programs.mjs';

export const name = 'tcp';
export const about = 'the tcp device over loopback, which is not RDMA';
export const packages = ['iperf3', 'iproute2'];

const seconds = 3;
const sizeBytes = 65_536;

async function throughput(settings) {
  return (await runLocally({ patterns: [pattern({ seconds, ...settings })] })).result(0).throughput;
}

async function iperfGbps() {
  const port = 19_600 + (process.pid % 1000);
  const server = `iperf3 --server --one-off --bind 127.0.0.1 --port ${port}`;
  const client = `iperf3 --client 127.0.0.1 --port ${port} --length ${sizeBytes} --time ${seconds} --json`;
  return JSON.parse(await serverAndClient({ server, client, port })).end.sum_received.bits_per_second / 1e9;
}

export async function run() {
  const ours = async () => (await throughput({ ...bandwidth(), sizeBytes, outstanding: 128 })).gbps;
  const streams = await alternate({ ours, peer: iperfGbps });
  const wanted = 20_000;
  const rates = await repeat(async () => (await throughput({ ...oneFlow, opsPerSecond: wanted })).opsPerSecond);
  return [
    ratioRow({ work: '64 KiB WRITEs', unit: 'Gb/s', ...streams, peerName: 'iperf3', atLeast: 0.7 }),
    accuracyRow({ work: 'Open loop at 20,000 op/s: load', samples: rates, wanted, withinPercent: 2 }),
  ];
}
