// An acceptance's record of any size, for its outputs. The study's own tests make real ones.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { acceptanceChecks } from '../../src-shared/model/acceptance/checks.ts';
import type { Acceptance, AcceptanceFinding, AcceptedAdapter } from '../../src-shared/model/acceptance/record.ts';
import { formats } from '../../src-shared/model/formats.ts';

const ID = '20260301-120000-abcd';
const STARTED_AT = '2026-03-01T12:00:00.000Z';

function soundAdapter(host: string, number: number, rail: number): AcceptedAdapter {
  const gbps = 390 - ((number * 7 + rail) % 5);
  const checks = Object.fromEntries(acceptanceChecks.map((check) => [check, { status: 'pass' }]));
  return {
    device: `mlx5_${rail}`,
    alias: `${host}/mlx5_${rail}`,
    rail,
    identity: {
      guid: `a088:c203:${String(number).padStart(4, '0')}:000${rail}`,
      pciAddress: `0000:${rail}3:00.0`,
      firmware: '28.43.1014',
    },
    status: 'pass',
    checks: {
      ...checks,
      'burn-in': { status: 'not-applicable', note: 'none was asked for' },
    } as AcceptedAdapter['checks'],
    figures: { sendGbps: gbps, receiveGbps: gbps, latencyNs: 2100 },
    ceilingGbps: 392,
    counters: [],
    history: [],
  };
}

/** Every host passes, until `fail` or `lose` says otherwise. */
export function madeUpAcceptance(hostCount: number, rails: number) {
  const hosts = Array.from({ length: hostCount }, (_, number): Acceptance['hosts'][number] => {
    const host = `gpu${String(number + 1).padStart(3, '0')}`;
    const adapters = Array.from({ length: rails }, (_port, rail) => soundAdapter(host, number, rail));
    return {
      host,
      group: `rack${Math.floor(number / 32) + 1}`,
      status: 'pass',
      testedIn: ID,
      testedAt: STARTED_AT,
      adapters,
    };
  });
  const acceptance: Acceptance = {
    id: ID,
    name: 'delivery',
    tags: [],
    verbslabVersion: '0.2.0',
    target: 'delivery',
    state: 'finished',
    startedAt: STARTED_AT,
    endedAt: '2026-03-01T12:09:00.000Z',
    timeNs: 1e9,
    seed: 1,
    leader: { hostname: 'leader', pid: 1 },
    progress: null,
    specName: null,
    spec: {},
    burnIn: null,
    criteria: null,
    limits: [],
    skipped: [],
    retestOf: [],
    findings: [],
    notes: [],
    problems: [],
    hosts,
  };
  function fail(number: number, rail: number, more: Partial<AcceptanceFinding> = {}) {
    const host = hosts[number];
    const adapter = host.adapters[rail];
    const { device, identity } = adapter;
    host.status = adapter.status = adapter.checks.bandwidth.status = 'fail';
    adapter.figures.sendGbps = 201;
    acceptance.findings.push({
      subject: { host: host.host, device, rail },
      code: 'path-slow',
      status: 'fail',
      check: 'bandwidth',
      message: `${device} is slow at sending.`,
      remedy: 'Change the cable.',
      evidence: [],
      identity,
      expected: 'at least 353 Gb/s',
      measured: '201 Gb/s',
      control: 'Its partners reach 390 Gb/s.',
      counters: [{ counter: 'port.symbol_error', rise: 12 }],
      command: `verbslab bw --device ${device}`,
      ...more,
    });
  }
  function lose(number: number) {
    Object.assign(hosts[number], { status: 'untested', reason: 'The connection was refused.', adapters: [] });
  }
  return { acceptance, fail, lose };
}

export function storeAcceptance(home: string, acceptance: Acceptance) {
  const path = join(home, 'acceptances', acceptance.id, 'acceptance.json');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.tmp`, JSON.stringify({ ...formats.acceptance, ...acceptance }));
  renameSync(`${path}.tmp`, path);
}
