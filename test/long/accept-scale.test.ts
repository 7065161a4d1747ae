// The largest delivery, on stand-ins. MODEL_HOSTS sets its size, in racks of 32.
import { expect, test } from 'vitest';
import { acceptanceOn, delivery, namedIn } from '../model/deliveries.ts';

const hosts = Number(process.env.MODEL_HOSTS ?? 512);
const counters = ['port_xmit_data', 'port_rcv_data', 'rx_crc_errors_phy'];

test(`${hosts} × 8 with ten faults takes under 20 minutes by the model's clock`, async () => {
  const { model, expected } = delivery(1, 10, { hosts, hostsPerLeaf: 32, counters });
  const record = await acceptanceOn(model);
  const seconds = (Date.parse(String(record.endedAt)) - Date.parse(record.startedAt)) / 1000;
  const { user, system } = process.cpuUsage();
  console.log(
    `${seconds} s by the model's clock, ${(user + system) / 1e6} s of CPU, ${process.resourceUsage().maxRSS >> 10} MiB`,
  );
  expect(namedIn(record)).toEqual(expected);
  expect(seconds).toBeLessThan(20 * 60);
}, 1_800_000);
