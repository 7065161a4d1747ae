import { expect } from 'vitest';
import { oneFlow } from '../../../support/experiments.mjs';
import { type LocalRun, logged } from '../../../support/local-run.ts';
import { ALL_OPS, counted, flows, granted, shows } from './shows.ts';

const faults = { 0: { logPosts: 100 } };
const column = (run: LocalRun, name: string) => logged(run, 'post').map((post) => post[name]);

shows(
  'a batch is one call, with only its last operation signalled if so asked',
  {
    patterns: [
      counted(7, { ...oneFlow, tuning: { batchSize: 3, signalOnlyLastOpInBatch: true, inlineThreshold: 64 } }),
    ],
  },
  (run) => {
    expect(column(run, 'last')).toEqual([0, 0, 1, 0, 0, 1, 1]);
    expect(column(run, 'signalled')).toEqual([0, 0, 1, 0, 0, 1, 1]);
    expect(column(run, 'inline')).toEqual(Array(7).fill(1));
    expect(new Set(column(run, 'first_byte')).size).toBe(1);
    expect(run.result(0)).toMatchObject({ numCompletions: '7', numLatencyObtained: '7' });
  },
  { faults },
);

shows(
  'a message above the threshold is not inline, and populating gives each new data',
  { patterns: [counted(6, { ...oneFlow, populateOpBuffers: true, tuning: { batchSize: 3, inlineThreshold: 63 } })] },
  (run) => {
    expect(column(run, 'signalled')).toEqual(Array(6).fill(1));
    expect(column(run, 'inline')).toEqual(Array(6).fill(0));
    expect(new Set(column(run, 'first_byte')).size).toBe(6);
  },
  { faults },
);

shows(
  'validation checks every operation of every kind',
  {
    patterns: [1, 5].map((batchSize) =>
      counted(1000, {
        ...flows(2),
        ops: ALL_OPS,
        sizeBytes: 4099,
        outstanding: 20,
        validateOpBuffers: true,
        tuning: { batchSize, signalOnlyLastOpInBatch: batchSize > 1 },
      }),
    ),
  },
  (run) => expect(run.record.patterns.map(({ totals }) => totals.validatedOperations)).toEqual([1000, 1000]),
);

shows(
  'the limit holds over all queue pairs, and the depth for each',
  {
    patterns: [{ outstanding: 6 }, { outstanding: 64, overrideQueueDepth: 2 }, { outstanding: 0 }].map((load) =>
      counted(900, { ...flows(2), ...load, metricsCollection: { enableTracing: true } }),
    ),
  },
  (run) => {
    const mostInFlight = (id: number) => {
      const trace = run.csv('trace.csv').filter((row) => row.pattern_id === id);
      return Math.max(
        ...trace.map(
          (row) =>
            trace.filter(
              (other) => other.before_post_ns <= row.before_post_ns && other.completed_ns > row.before_post_ns,
            ).length,
        ),
      );
    };
    expect([0, 1, 2].map(mostInFlight)).toEqual([6, 4, 128]);
    expect([0, 1, 2].map((id) => granted(run, 0, id).sendDepth)).toEqual([3, 2, 64]);
  },
);

shows(
  'queue pairs connect with the given timers and traffic class, and otherwise as perftest',
  {
    patterns: [
      counted(1, { ...oneFlow, tuning: { trafficClass: 106, minRnrTimer: 3, timeout: 19 } }),
      counted(1, flows(2)),
    ],
  },
  (run) => {
    const receiving = logged(run, 'rtr');
    expect(receiving).toMatchObject(
      [106, 0, 0].map((traffic_class) => ({
        traffic_class,
        hop_limit: 64,
        min_rnr_timer: traffic_class ? 3 : 12,
        psn: 1225,
      })),
    );
    expect(logged(run, 'rts')).toMatchObject(
      [19, 14, 14].map((timeout) => ({ timeout, retries: 7, rnr_retries: 7, psn: 1225, initiator_reads: 2 })),
    );
    expect(new Set(receiving.map(({ flow_label }) => flow_label)).size).toBe(3);
    expect(granted(run, 0).readDepth).toBe(2);
  },
  { faults: { 0: { logConnections: true }, 1: { readDepth: 2 } } },
);
