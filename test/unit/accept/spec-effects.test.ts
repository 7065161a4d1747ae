// No item of a spec is read and then ignored: each changes the verdict on the same hosts. inventory.test.ts has the
// items that need no traffic.
import { expect, test } from 'vitest';
import { specFrom } from '../../../src-main/studies/accept/spec/read-spec.ts';
import { type AcceptanceCheck, acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import { standingOfAcceptance } from '../../../src-shared/model/acceptance/standing.ts';
import { BURN_IN_COUNTERS } from '../../model/burn-in.ts';
import { modelCluster } from '../../model/cluster.ts';
import { acceptanceOn, fluidAcceptance } from '../../model/deliveries.ts';
import type { Fault } from '../../model/faults.ts';
import type { Description } from '../../model/hardware.ts';

const on = { host: 'gpu02', device: 0 };
const only = (check: AcceptanceCheck, text: string) => ({
  spec: { name: 'spec', limits: specFrom(text, 'spec') },
  skipped: acceptanceChecks.filter((one) => one !== check),
});

test.each<[AcceptanceCheck, met: string, missed: string, Partial<Description>]>([
  [
    'bandwidth',
    'line_rate_share: 70%',
    'line_rate_share: 80%',
    { faults: [{ kind: 'slow-port', share: 0.76, ...on }] },
  ],
  ['bandwidth', 'line_rate_share: 95%', 'line_rate_share: 99%', {}],
  ['latency', 'latency: 20us', 'latency: 4us', { faults: [{ kind: 'latency', extraNs: 10_000, ...on }] }],
  ['latency', 'latency: 4us', 'latency: 1us', {}],
  ['fabric', 'oversubscription: 4:1', 'oversubscription: 1:1', { hosts: 16, hostsPerLeaf: 8, uplinks: 2 }],
  ['gpu', 'memory: [host, cuda]', 'memory: [host, rocm]', { layout: 'routed-roce' }],
  [
    'gpu',
    'memory: host',
    'memory: cuda',
    { layout: 'routed-roce', faults: [{ kind: 'slow-gpu-path', share: 0.5, ...on }] },
  ],
  [
    'bandwidth',
    'error_counters { link: 1000000 }',
    'error_counters { link: 1 }',
    { faults: [{ kind: 'damaged-packets', perMillion: 1, ...on }] },
  ],
])('%s passes with "%s", and fails with "%s"', async (check, met, missed, description) => {
  const statusWith = async (text: string) => {
    const { spec, skipped } = only(check, text);
    const model = modelCluster({ hosts: 4, rails: 2, ...description });
    const record = await fluidAcceptance(model, { spec, skipped: skipped.filter((one) => one !== 'reachability') });
    return standingOfAcceptance(record).status;
  };
  expect([await statusWith(met), await statusWith(missed)]).toEqual(['pass', 'fail']);
});

test.each<[string, Fault, seconds: number, string]>([
  ['link_flaps: 0', { kind: 'port-down', ...on }, 1, 'fail'],
  ['link_flaps: 1', { kind: 'port-down', ...on }, 1, 'pass'],
  ['throughput_sag: 10%', { kind: 'slow-port', share: 0.75, ...on }, 60, 'fail'],
  ['throughput_sag: 40%', { kind: 'slow-port', share: 0.75, ...on }, 60, 'pass'],
])('a burn-in with "%s" and %j', async (text, fault, seconds, status) => {
  const model = modelCluster({ hosts: 4, rails: 1, counters: BURN_IN_COUNTERS });
  let planting: NodeJS.Timeout | undefined;
  const record = await acceptanceOn(model, only('burn-in', `burn_in: 60s ${text}`), {
    onEvent(event) {
      if (event.type === 'step' && event.acceptance?.progress?.check === 'burn-in')
        planting ??= setTimeout(() => setTimeout(model.inject(fault), seconds * 1000), 20_000);
    },
  });
  expect([record.burnIn?.askedNs, record.hosts[1].status]).toEqual([60e9, status]);
});
