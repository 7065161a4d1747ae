// Takes the place of conduct.ts in the app's benchmark. The leader's events for any number of followers are
// made up, and all that comes after them is real: the run's folder, the app's service, its socket and the page.
import { setTimeout as sleep } from 'node:timers/promises';
import { plannedNsOf } from '../../../src-main/experiment/experiment.ts';
import { recordRun } from '../../../src-main/results/record/recorded-run.ts';
import { Histogram } from '../../../src-shared/rdma/traffic/histogram.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import { RdmaOp, Stage } from '../../../src-shared/wire/generated/messages.ts';

/** The seconds before these come at once, so that the charts are as full as they ever get. */
const PACED_SECONDS = 12;

function intervalAt(second, followerId) {
  const latency = new Histogram();
  for (const ns of [4000, 5000 + followerId, 20_000 + 100 * (second % 50)]) latency.record(ns);
  const operations = 150_000 + Math.round(20_000 * Math.sin(second / 7 + followerId));
  const tallies = [{ op: RdmaOp.RDMA_OP_WRITE, sizeBytes: 65_536, operations, latency: latency.toData() }];
  const time = { index: second, startNs: second * 1e9, lengthNs: 1e9 };
  return create('Interval', { stage: Stage.STAGE_WINDOW, ...time, outstanding: 8, tallies });
}

export async function conduct(planned, { signal, onEvent: tell }) {
  const study = planned({ signal, tell });
  const { request } = (await study.next()).value.given;
  const recorded = await madeUpRun({
    ...request,
    onOpened({ id, folder }) {
      tell({
        type: 'run-started',
        run: { id, name: request.name, target: 'stand-ins' },
        experiment: request.experiment,
      });
      tell({ type: 'opened', record: { kind: 'run', id, folder } });
    },
    onEvent: (event) => tell({ type: 'run', event }),
  });
  tell({ type: 'run-ended', run: recorded.record });
  return (await study.next(recorded)).value;
}

function madeUpRun(request) {
  const config = request.experiment;
  const plannedNs = plannedNsOf(config);
  const followers = Array.from({ length: config.groupSize }, (_, id) => {
    return { id, alias: `stand-in-${id}`, host: `stand-in-${id}`, address: '' };
  });
  return recordRun({ ...request, target: 'stand-ins' }, async ({ onEvent }) => {
    const phase = async (name, work) => {
      onEvent({ type: 'phase', phase: name, state: 'started' });
      await work();
      onEvent({ type: 'phase', phase: name, state: 'finished' });
    };
    await phase('deploy', async () => {
      for (let step = 0; step <= 20; step++) {
        const upload = { step: step < 20 ? 'uploading' : 'ready', sentBytes: step * 50_000, totalBytes: 1e6 };
        for (const { host } of followers) onEvent({ type: 'host', progress: { host, ...upload } });
        await sleep(100);
      }
    });
    onEvent({ type: 'quorum', followers });
    for (const { id, host } of followers) {
      const inventory = { hostname: host, adapters: [], cores: [] };
      onEvent({ type: 'inspected', followerId: id, version: '0', inventory, choice: { device: 'stand-in' } });
    }
    await phase('traffic', async () => {
      const seconds = plannedNs / 1e9;
      onEvent({
        type: 'start',
        epochMs: Date.now() - (seconds - PACED_SECONDS) * 1000,
        plannedNs,
        skewBoundNs: null,
        clocks: new Map(),
      });
      for (let second = 0; second < seconds; second++) {
        await sleep(second < seconds - PACED_SECONDS ? 5 : 1000);
        for (const { id } of followers)
          onEvent({ type: 'intervals', followerId: id, intervals: [intervalAt(second, id)] });
      }
    });
    return { outcome: 'passed', problems: [], burstTimes: {} };
  });
}
