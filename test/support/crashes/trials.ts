// Harms runs and campaigns at seeded moments, and inspects what is left after each.
import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import { listQueue, resumeQueue } from '../../../src-main/automation/queue.ts';
import { findCampaign } from '../../../src-main/results/store/open-record.ts';
import { expectTidy, historyInspector, inspectCampaigns } from './inspection.ts';
import type { Harm, Moment, Rig } from './rig.ts';

export const harms: Harm[] = ['kill the leader', 'kill an agent', 'fill the disk'];
export const phases = ['start-up', 'deploy', 'quorum', 'inspect', 'connect', 'traffic', 'collect', 'saving'];

const SEED = Number(process.env.CRASH_SEED ?? 1);

type Harmed = Awaited<ReturnType<Rig['harm']>>;

export interface Work {
  /** Makes ready, and returns the command to be harmed. */
  prepare(): Promise<string[]>;
  inspect(harm: Harm, result: Harmed, luck: number): Promise<void>;
}

function expectClearEnd(harm: Harm, { status, stderr }: Harmed): void {
  expect(stderr).not.toMatch(/^\s+at .*:\d+/m);
  if (harm !== 'kill the leader') expect([0, 1], stderr).toContain(status);
}

export function plainRun(rig: Rig): Work {
  const newRuns = historyInspector();
  return {
    async prepare() {
      await newRuns();
      return ['run', 'run.json', ...rig.target];
    },
    async inspect(harm, { status, stdout, stderr, phase }) {
      const [run] = await newRuns();
      if (phase !== 'start-up') expect(run).toBeDefined();
      if (status !== null) expect(status === 0, stdout + stderr).toBe(run?.outcome === 'passed');
      if (run?.outcome === 'passed') return;
      if (harm === 'fill the disk') expect(stdout + stderr).toContain('the disk is full');
      if (harm === 'kill an agent')
        expect(run).toMatchObject({ outcome: 'failed', cause: expect.stringMatching(/SIGKILL/) });
      else if (run) expect(run.cause).toMatch(/the disk is full|The leader ended without finishing/);
      if (run && harm === 'kill the leader') expect(run.outcome).toBe('interrupted');
    },
  };
}

/** Afterwards it is resumed or cancelled, as luck has it. */
export function queuedCampaign(rig: Rig): Work {
  const newRuns = historyInspector();
  return {
    async prepare() {
      await newRuns();
      expect(await rig.cli('queue', 'add', 'campaign', ...rig.target)).toMatchObject({ status: 0 });
      return ['queue', 'run'];
    },
    async inspect(harm, { status, stdout, stderr }, luck) {
      await newRuns();
      await inspectCampaigns();
      const { id, state } = (await findCampaign('last')).record;
      if (status === 0) expect(state).toBe('passed');
      if (status === 1 && harm === 'fill the disk') expect(stdout + stderr).toContain('the disk is full');
      rig.disk.free();

      const isQueued = (await listQueue()).entries.length > 0;
      const cancels = isQueued && (luck * 100) % 1 < 0.5;
      if (isQueued && !cancels) await resumeQueue(id);
      const mended = isQueued && (await rig.cli('queue', ...(cancels ? ['cancel', id] : ['run'])));
      if (mended && harm !== 'kill an agent') expect(mended.status, mended.stderr).toBe(0);
      await newRuns();
      await inspectCampaigns();
      await expectTidy(rig);
      // Only a fault of the hosts may cost a point.
      const { record } = await findCampaign(id);
      const failed = record.points.filter((point) => point.state === 'failed').map(({ cause }) => cause);
      expect(failed).toEqual(harm === 'kill an agent' && failed.length > 0 ? [expect.stringMatching(/SIGKILL/)] : []);
      if (!cancels && failed.length === 0) expect(record.state, record.cause).toBe('passed');
    },
  };
}

/** The campaign is then whole, or is not there at all. */
export function addingToQueue(rig: Rig): Work {
  return {
    prepare: async () => ['queue', 'add', 'campaign', ...rig.target],
    async inspect(harm, { status, stderr }) {
      await inspectCampaigns();
      if (status === 1 && harm === 'fill the disk') expect(stderr).toContain('the disk is full');
      rig.disk.free();
      for (const { id } of (await listQueue()).entries)
        expect(await rig.cli('queue', 'cancel', id)).toMatchObject({ status: 0 });
      expect(await rig.cli('prune', '--before', '1d')).toMatchObject({ status: 0 });
    },
  };
}

/** From 0 to 1, and the same for the same words. */
function chance(...words: unknown[]): number {
  return (
    createHash('sha256')
      .update(JSON.stringify([SEED, ...words]))
      .digest()
      .readUInt32LE() /
    2 ** 32
  );
}

/** Resolves to the phase in which it fell, or null if it came too late. */
export async function harmAt(rig: Rig, work: Work, harm: Harm, moment: Moment, luck = 0): Promise<string | null> {
  let phase = null;
  try {
    const result = await rig.harm(await work.prepare(), harm, moment, luck);
    phase = result.phase;
    expectClearEnd(harm, result);
    await work.inspect(harm, result, luck);
  } catch (error) {
    (error as Error).message =
      `CRASH_SEED=${SEED}: ${harm} at ${moment.by} ${moment.at}, in ${phase}: ${(error as Error).message}`;
    throw error;
  }
  rig.disk.free();
  return phase;
}

/**
 * Each harm gets `count` moments, one from each equal share of the work. Two in three are counted in steps, and the
 * rest in time. Returns the phases in which they fell.
 */
export async function harmAtRandom(rig: Rig, work: Work, chosen: readonly Harm[], count: number): Promise<string[]> {
  const length = await rig.rehearse(await work.prepare());
  const struck: string[] = [];
  for (const [harm, index] of chosen.flatMap((one) => Array.from({ length: count }, (_, at) => [one, at] as const))) {
    const by = index % 3 === 1 ? 'time' : 'step';
    const luck = chance('luck', rig.hostNames, harm, index);
    // A moment that comes too late to do harm is tried again, a little earlier.
    for (let share = (index + chance(rig.hostNames, harm, index)) / count, phase = null; !phase; share *= 0.9) {
      phase = await harmAt(rig, work, harm, { by, at: Math.floor(share * length[by]) }, luck);
      if (phase) struck.push(phase);
    }
  }
  return struck;
}
