// Builds run.json's content from the leader's events. It touches no file.

import { createHash } from 'node:crypto';
import { formats } from '../../../src-shared/model/formats.ts';
import { type Inventory, TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import type { PortErrors } from '../../../src-shared/model/probes/probes.ts';
import { describeProblem, type Problem } from '../../../src-shared/model/problem.ts';
import { type FollowerRecord, type RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { Experiment, Readiness } from '../../../src-shared/wire/generated/messages.ts';
import type { RunEnding, RunEvent } from '../../leader/run-events.ts';
import { failedIfEmpty } from '../figures/empty-windows.ts';
import { Measurements } from '../figures/measurements.ts';
import { describePatterns } from '../figures/patterns.ts';
import { WarningFold } from '../figures/warnings.ts';
import { ProbeResults } from '../probes/probe-results.ts';

export type RunFacts = Pick<
  RunRecord,
  'verbslabVersion' | 'id' | 'name' | 'description' | 'tags' | 'target' | 'seed' | 'startedAt' | 'leader'
>;

export function endedWith(
  record: RunRecord,
  { outcome, problems }: Pick<RunEnding, 'outcome' | 'problems'>,
): RunRecord {
  return { ...record, outcome, cause: problems[0] ? describeProblem(problems[0]) : null, problems };
}

function setUpOf(readiness: Readiness): FollowerRecord['setUp'] {
  const { followerId: _id, paths: _paths, warnings: _warnings, ...setUp } = readiness;
  return setUp;
}

export class RecordBuilder {
  private readonly base: RunRecord;
  private readonly followers = new Map<number, FollowerRecord>();
  private readonly inventories = new Map<string, Inventory | null>();
  private readonly errorCounters = new Map<number, PortErrors>();
  private readonly warnings = new WarningFold();
  private readonly probes = new ProbeResults();
  private measurements: Measurements;

  constructor(facts: RunFacts, config: Experiment, configText: string) {
    const { verbslabVersion, id, name, description, tags, target, seed, startedAt, leader } = facts;
    const patterns = describePatterns(config);
    this.measurements = new Measurements(patterns);
    this.base = {
      ...formats.run,
      verbslabVersion,
      id,
      name,
      description,
      tags,
      target,
      configDigest: createHash('sha256').update(configText).digest('hex'),
      seed,
      outcome: 'running',
      cause: null,
      problems: [],
      warnings: [],
      startedAt,
      trafficStartedAt: null,
      endedAt: null,
      leader,
      plannedNs: Math.max(0, ...patterns.map(({ endNs }) => endNs)),
      skewBoundNs: null,
      devices: [],
      rdma: null,
      cluster: null,
      patterns,
      followers: [],
      parts: [],
      hosts: [],
      errorCounters: [],
      portChecks: [],
    };
  }

  /** Returns the warnings in the event that were not known before. */
  add(event: RunEvent): Problem[] {
    if (event.type === 'warning') return this.warnings.add(event.warning) ? [event.warning] : [];
    this.take(event);
    this.probes.add(event);
    return [];
  }

  /** The run so far, without totals. */
  outline(): RunRecord {
    const followers = [...this.followers.values()].sort((a, b) => a.id - b.id);
    const devices = [...new Set(followers.flatMap(({ choice }) => choice?.device ?? []))];
    return {
      ...this.base,
      warnings: this.warnings.list(),
      devices,
      rdma: devices.length === 0 ? null : !devices.includes(TCP_DEVICE),
      followers,
      hosts: [...this.inventories].map(([name, inventory]) => ({ name, inventory })),
      errorCounters: [...this.errorCounters.values()].sort((a, b) => a.followerId - b.followerId),
    };
  }

  async finish(ending: RunEnding, endedAt: string | null): Promise<RunRecord> {
    const record = await this.measurements.addUp({ ...endedWith(this.outline(), ending), endedAt }, ending.burstTimes);
    const probes = this.probes.of(record);
    return failedIfEmpty(probes.length > 0 ? { ...record, probes } : record);
  }

  private update(id: number, change: Partial<FollowerRecord>): void {
    const follower = this.followers.get(id);
    if (follower) this.followers.set(id, { ...follower, ...change });
  }

  private take(event: RunEvent): void {
    switch (event.type) {
      case 'quorum':
        for (const { id, alias, host, address, group } of event.followers) {
          const unknown = {
            verbslabVersion: null,
            choice: null,
            setUp: null,
            clock: null,
            lateStartNs: null,
            totals: null,
          };
          const port = { sentGbps: null, receivedGbps: null, ceilingShare: null };
          this.followers.set(id, { id, alias, host, address, ...(group && { group }), ...unknown, ...port });
          this.inventories.set(host, this.inventories.get(host) ?? null);
        }
        return;
      case 'inspected': {
        const host = this.followers.get(event.followerId)?.host;
        if (host !== undefined) this.inventories.set(host, this.inventories.get(host) ?? event.inventory);
        this.update(event.followerId, { verbslabVersion: event.version, choice: event.choice });
        return;
      }
      case 'planned':
        this.base.patterns = describePatterns(event.plan.config, event.plan.wirings);
        this.measurements = new Measurements(this.base.patterns);
        return;
      case 'ready':
        this.update(event.readiness.followerId, { setUp: setUpOf(event.readiness) });
        return;
      case 'start':
        this.base.trafficStartedAt = new Date(event.epochMs).toISOString();
        this.base.skewBoundNs = event.skewBoundNs;
        for (const [id, clock] of event.clocks) this.update(id, { clock });
        return;
      case 'intervals':
        for (const interval of event.intervals) this.measurements.addInterval(event.followerId, interval);
        return;
      case 'detail':
        this.measurements.addDetail(event.detail);
        return;
      case 'result':
        this.measurements.addResult(event.result);
        return;
      case 'port-checks':
        this.base.portChecks = event.ports;
        return;
      case 'error-counters':
        this.errorCounters.set(event.port.followerId, event.port);
        return;
      default:
    }
  }
}
