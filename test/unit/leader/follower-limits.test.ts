import { expect, it } from 'vitest';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { limitsOfFollowers } from '../../../src-main/leader/follower-limits.ts';
import { BY_OPS, configFrom, configText, op, openLoop } from '../experiment/configs.ts';

const [OURS, OLDER, FOREIGN] = [1, 0, undefined];
const twoFlows = 'explicit_traffic { flows { target: 1 } flows { initiator: 2 target: 1 } }';

/** The codes and the followers that each problem and warning names. */
function limits(parts, planVersions, lacking = []) {
  const plan = planExperiment(configFrom(configText(parts)));
  const followers = planVersions.map((planVersion, id) => ({ alias: `n${id}`, planVersion, ...plan.forFollower(id) }));
  const { problems, warnings } = limitsOfFollowers(lacking, followers);
  return [...problems, ...warnings].map(({ code, message }) => [code, ...message.match(/\bn\d|planted/g)].join(' '));
}

it('refuses a WRITE incast only to followers without our service', () => {
  const flows = 'incast_traffic { sinks: 0 degree: 1 rest { nanos: 1000000 } }';
  expect(limits({ flows }, [OURS, OLDER, FOREIGN, OURS])).toEqual(['no-incast-barrier n2']);
  expect(limits({ flows, ops: op('READ') }, [OURS, OLDER, FOREIGN, OURS])).toEqual([]);
});

it('refuses by name what a ReadyResponse cannot say, to those that read one and are not idle', () => {
  const versions = [OURS, OLDER, FOREIGN, FOREIGN];
  expect(limits({ flows: twoFlows }, versions, ['planted'])).toEqual(['beyond-verbsmarks planted n1 n2']);
  expect(limits({ flows: twoFlows }, [OURS, OURS, OURS, FOREIGN], ['planted'])).toEqual([]);
});

it('warns of the older initiators whose queue pairs share one window', () => {
  const flows = 'explicit_traffic { flows { target: 1 repeat: 2 } flows { initiator: 2 target: 1 repeat: 2 } }';
  expect(limits({ flows }, [OURS, OLDER, OLDER, OURS])).toEqual(['window-shared n2']);
  expect(limits({ flows, pattern: 'override_queue_depth: 4' }, [OURS, OLDER, OLDER, OURS])).toEqual([]);
});

it.each([
  [100, ['interval-rounded n2']],
  [1, []],
])('at %i Gb/s of 64 bytes, warns of the initiators whose rounded interval changes the load', (gbps, expected) => {
  const parts = { flows: twoFlows, load: openLoop(gbps), size: BY_OPS, ops: op('WRITE', 'op_size: 64') };
  expect(limits(parts, [OURS, FOREIGN, OLDER, OURS])).toEqual(expected);
});
