// With crashed-runs.test.ts, 200 moments in all.
import { describe, expect, test } from 'vitest';
import { expectTidy } from '../support/crashes/inspection.ts';
import { crashRig } from '../support/crashes/rig.ts';
import { addingToQueue, harmAtRandom, harms, queuedCampaign } from '../support/crashes/trials.ts';
import { lacksSmallDisk } from '../support/small-disk.ts';
import { lacksSshd } from '../support/sshd.ts';

describe.skipIf(lacksSmallDisk() || lacksSshd())('a campaign', () => {
  test('outside the queue takes its remote commands with it, and can be cancelled', async () => {
    const rig = await crashRig('ssh');
    await rig.killAmidCommands(['sweep', 'campaign', ...rig.target]);
    expect(await rig.cli('queue', 'cancel', 'last')).toMatchObject({ status: 0 });
    await expectTidy(rig);
  });

  test('over SSH is harmed at 21 moments', async () => {
    const rig = await crashRig('ssh');
    expect(await harmAtRandom(rig, queuedCampaign(rig), harms, 7)).toHaveLength(21);
  });

  test('that is being queued is harmed at 14 moments', async () => {
    const rig = await crashRig('local');
    expect(await harmAtRandom(rig, addingToQueue(rig), ['kill the leader', 'fill the disk'], 7)).toHaveLength(14);
  });

  test('on this computer is harmed at 54 moments, from start-up to its last file', async () => {
    const rig = await crashRig('local');
    const struck = await harmAtRandom(rig, queuedCampaign(rig), harms, 18);
    expect(struck).toEqual(expect.arrayContaining(['start-up', 'deploy', 'traffic', 'saving']));
  });
});
