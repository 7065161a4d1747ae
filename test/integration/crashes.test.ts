// A few seeded moments, and those at which faults were found. `npm run test:long` has 200.
import { describe, expect, test } from 'vitest';
import { findCampaign } from '../../src-main/results/store/open-record.ts';
import { expectTidy, historyInspector } from '../support/crashes/inspection.ts';
import { crashRig } from '../support/crashes/rig.ts';
import { harmAtRandom, harms, plainRun } from '../support/crashes/trials.ts';
import { lacksSmallDisk } from '../support/small-disk.ts';

describe.skipIf(lacksSmallDisk())('crashes', () => {
  test('a killed leader or agent, or a full disk, costs no earlier run, and the run says what happened', async () => {
    const rig = await crashRig('local', 0.3);
    expect(await harmAtRandom(rig, plainRun(rig), harms, 1)).toHaveLength(3);
  });

  test('a leader that is killed before run.json leaves no half of a run', async () => {
    const rig = await crashRig('local');
    await rig.harm(['run', 'run.json', '--local'], 'kill the leader', { by: 'step', at: 2 });
    expect(await historyInspector()()).toEqual([]);
  });

  test('commands end with their leader, and cancelling tears down', async () => {
    const rig = await crashRig('local');
    await rig.cli('queue', 'add', 'campaign', '--local');
    await rig.killAmidCommands(['queue', 'run']);
    expect(await rig.cli('queue', 'cancel', 'last')).toMatchObject({ status: 0 });
    await expectTidy(rig);
    expect((await findCampaign('last')).record.state).toBe('cancelled');
  });

  test('a full disk stops a campaign, and spends none of its points', async () => {
    const rig = await crashRig('local');
    const result = await rig.harm(['sweep', 'campaign', '--local'], 'fill the disk', { by: 'phase', at: 'traffic' });
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('the disk is full') });
    expect((await findCampaign('last')).record.points.map(({ state }) => state)).toEqual(['interrupted', 'pending']);
    expect(await historyInspector()()).toMatchObject([{ outcome: 'failed' }]);
  });
});
