// The whole study on stand-ins: hosts that die, links that flap, and a leader that is stopped.
import { expect, test } from 'vitest';
import { serialNumberIn } from '../../../agent/inventory/serial-numbers.ts';
import type { StudyEvent } from '../../../src-main/studies/study.ts';
import type { AcceptanceCheck } from '../../../src-shared/model/acceptance/checks.ts';
import { modelCluster } from '../../model/cluster.ts';
import { acceptanceOn, namedIn } from '../../model/deliveries.ts';

const cluster = (more = {}) => modelCluster({ hosts: 5, rails: 2, layout: 'routed-roce', ...more });

/** Does something a moment into the first round of a check. */
function during(check: AcceptanceCheck, act: () => unknown) {
  let timer: unknown;
  return {
    onEvent(event: StudyEvent) {
      if (event.type === 'step' && event.acceptance?.progress?.check === check) timer ??= setTimeout(act, 300);
    },
  };
}

test.each<AcceptanceCheck>(['bandwidth', 'gpu', 'collective'])(
  'a host that dies in the %s check is untested, and the rest pass',
  async (check) => {
    const model = cluster();
    const record = await acceptanceOn(
      model,
      {},
      during(check, () => model.inject({ kind: 'host-down', host: 'gpu03' })),
    );
    expect(namedIn(record)).toEqual(['gpu03 untested']);
    expect(record.hosts[2].reason).toContain(`dropped out in the ${check} check`);
  },
);

test('a link that flaps under a check fails, and its partner does not', async () => {
  const model = cluster();
  const flap = () => setTimeout(model.inject({ kind: 'port-down', host: 'gpu02', device: 1 }), 200);
  expect(namedIn(await acceptanceOn(model, {}, during('integrity', flap)))).toEqual(['gpu02 rail 1 integrity']);
});

test('a port that slows in the first seconds of a burn-in fails it, and its partner does not', async () => {
  const model = cluster({ hosts: 4, rails: 1, counters: [] });
  const slowed = during('burn-in', () => model.inject({ kind: 'slow-port', host: 'gpu02', device: 0, share: 0.75 }));
  const skipped: AcceptanceCheck[] = ['latency', 'gpu', 'integrity', 'fabric', 'collective'];
  expect(namedIn(await acceptanceOn(model, { skipped, burnInNs: 50e9 }, slowed))).toEqual(['gpu02 rail 0 burn-in']);
});

test('a port that damages packets fails with its serial number, and its partners are not charged their retransmissions', async () => {
  const model = cluster({
    readableVpd: true,
    faults: [{ kind: 'damaged-packets', host: 'gpu04', device: 0, perMillion: 5 }],
  });
  const record = await acceptanceOn(model, { spec: { name: 'a', limits: { errorCounters: { sequence: 0 } } } });
  expect(namedIn(record)).toEqual(['gpu04 rail 0 bandwidth']);
  expect(record.hosts[2].adapters[0].counters).toContainEqual({
    counter: 'hw.packet_seq_err',
    rise: expect.any(Number),
  });
  expect(record.findings.find(({ status }) => status === 'fail')).toMatchObject({
    code: 'counters-over-limit',
    identity: { serialNumber: `SN${model.adapter('gpu04', 0).guid.slice(-8)}` },
    counters: expect.arrayContaining([{ counter: 'ethtool.rx_crc_errors_phy', rise: expect.any(Number) }]),
  });
});

test('a host that cannot register GPU memory fails that check alone, and figures that counters contradict do not pass', async () => {
  const faults = [
    { kind: 'no-dma-buf', host: 'gpu02' },
    { kind: 'miscount', host: 'gpu05', device: 0, share: 0.5 },
  ];
  const record = await acceptanceOn(cluster({ faults }));
  expect(namedIn(record)).toEqual(['gpu02 rail 0 gpu', 'gpu02 rail 1 gpu', 'gpu05 untested']);
  expect(record.hosts[1].adapters[0].checks.integrity.status).toBe('pass');
});

test('with every host down, each is untested', async () => {
  const faults = ['gpu01', 'gpu02'].map((host) => ({ kind: 'host-down', host }));
  expect(namedIn(await acceptanceOn(cluster({ hosts: 2, faults })))).toEqual(['gpu01 untested', 'gpu02 untested']);
});

test('a serial number is read from its own field, and nothing from data that is cut short', () => {
  const vpd = Buffer.from('\x82\x05\x00SN\x02no\x90\x12\x00PN\x03SN\x01SN\x09MT2301   \x78', 'latin1');
  expect(serialNumberIn(vpd)).toBe('MT2301');
  for (let length = 0; length < vpd.length - 1; length++)
    expect(serialNumberIn(vpd.subarray(0, length))).toBeUndefined();
  expect(serialNumberIn(Buffer.alloc(64, 0xff))).toBeUndefined();
});
