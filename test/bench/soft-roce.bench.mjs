import { bootSingleGuest, newSharedFolder } from '../lab/harness/guest.mjs';
import { labObstacle, labPackages } from '../lab/harness/image.mjs';
import { bandwidth, durationNs, pattern, pingPong } from '../support/experiments.mjs';
import { agreementRow, alternate } from './lib/measure.mjs';
import { perftest, perftestOpsPerSecond, runLocally } from './lib/programs.mjs';

export const name = 'soft-roce';
export const about = 'Soft-RoCE in a lab guest, where agreement matters and the figures say nothing about hardware';
export const packages = [...labPackages, 'perftest'];
export const obstacle = labObstacle;

const rounds = 5;
const onRxe = '-d rxe0 -x 1 -m 4096';

async function ourResult(machine, settings) {
  return (await runLocally({ patterns: [pattern(settings)] }, { device: 'rxe0', machine })).result(0);
}

// Both sides measure for 2 s, between two unmeasured seconds.
async function throughput(machine) {
  const sizeBytes = 65_536;
  const settings = { ...bandwidth(), sizeBytes, outstanding: 16, seconds: 2, tuning: { bufferTime: '1s' } };
  const ours = async () => (await ourResult(machine, settings)).throughput.gbps;
  const peer = async () => {
    const { columns } = await perftest(`ib_write_bw ${onRxe} -s ${sizeBytes} -t 16 -Q 1 -D 4 -f 1`, { machine });
    return (perftestOpsPerSecond(columns) * sizeBytes * 8) / 1e9;
  };
  const samples = await alternate({ ours, peer }, rounds);
  return agreementRow({ work: '64 KiB WRITEs', unit: 'Gb/s', ...samples, peerName: 'ib_write_bw' });
}

// Neither side sends inline, and both give the median of half the round trip.
async function latency(machine, op, program) {
  const iterations = 10_000;
  const settings = { ...pingPong({ iterations }), ops: [op], outstanding: 1, seconds: 60 };
  const ours = async () => durationNs((await ourResult(machine, settings)).latency.medianLatency) / 1000;
  const peer = async () => (await perftest(`${program} ${onRxe} -s 64 -I 0 -n ${iterations}`, { machine })).columns[4];
  const samples = await alternate({ ours, peer }, rounds);
  return agreementRow({
    work: `64-byte ${op} ping-pong, half a round trip`,
    unit: 'µs',
    ...samples,
    peerName: program,
  });
}

export async function run() {
  const guest = await bootSingleGuest(newSharedFolder());
  try {
    return [
      await throughput(guest),
      await latency(guest, 'SEND_RECEIVE', 'ib_send_lat'),
      await latency(guest, 'WRITE', 'ib_write_lat'),
    ];
  } finally {
    await guest.stop();
  }
}
