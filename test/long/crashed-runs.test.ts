// With crashed-campaigns.test.ts, 200 moments in all.
import { describe, expect, test } from 'vitest';
import { crashRig } from '../support/crashes/rig.ts';
import { harmAtRandom, harms, phases, plainRun } from '../support/crashes/trials.ts';
import { lacksSmallDisk } from '../support/small-disk.ts';
import { lacksSshd } from '../support/sshd.ts';

describe.skipIf(lacksSmallDisk() || lacksSshd())('a run', () => {
  test('over SSH is harmed at 21 moments', async () => {
    const rig = await crashRig('ssh');
    expect(await harmAtRandom(rig, plainRun(rig), harms, 7)).toHaveLength(21);
  });

  test('on this computer is harmed at 90 moments, in every phase', async () => {
    const rig = await crashRig('local');
    expect(new Set(await harmAtRandom(rig, plainRun(rig), harms, 30))).toEqual(new Set(phases));
  });
});
