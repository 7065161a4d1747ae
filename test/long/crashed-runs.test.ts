// With crashed-campaigns.test.ts, 200 moments in all.
import { describe, expect, test } from 'vitest';
import { crashRig } from '../support/crashes/rig.ts';
import { harmAt, harmAtRandom, harms, phases, plainRun } from '../support/crashes/trials.ts';
import { lacksSmallDisk } from '../support/small-disk.ts';
import { lacksSshd } from '../support/sshd.ts';

describe.skipIf(lacksSmallDisk() || lacksSshd())('a run', () => {
  test('over SSH is harmed at 21 moments', async () => {
    const rig = await crashRig('ssh');
    expect(await harmAtRandom(rig, plainRun(rig), harms, 7)).toHaveLength(21);
  });

  test('on this computer is harmed at 90 moments, in every phase', async () => {
    const rig = await crashRig('local');
    const work = plainRun(rig);
    const struck = await harmAtRandom(rig, work, harms, 30);
    expect(struck).toHaveLength(90);
    // Chance can miss a phase that lasts only a few steps.
    for (const at of phases.filter((phase) => !struck.includes(phase)))
      for (const harm of harms) struck.push(await harmAt(rig, work, harm, { by: 'phase', at }));
    expect(new Set(struck)).toEqual(new Set(phases));
  });
});
