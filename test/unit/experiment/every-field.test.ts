import { expect, test } from 'vitest';
import { editConfig } from '../../../src-main/experiment/edit-config.ts';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { isDuration, messageTypeOf } from '../../../src-main/experiment/syntax/fields.ts';
import { followerIds } from '../../../src-shared/rdma/traffic/participants.ts';
import { configFields, configText, examples } from './configs.ts';

/** The leader reads these from the config itself. */
const FOR_THE_LEADER = ['quorum_time_out_sec', 'description'];

const pinned = (type, parameters) => configText({ top: `thread_affinity_type: THREAD_AFFINITY_${type} ${parameters}` });
const bases = [
  pinned('EXPLICIT', 'explicit_thread_affinity_param { explicit_thread_affinity_configs {} }'),
  pinned(
    'PER_FOLLOWER_AND_TRAFFIC_PATTERN',
    'thread_affinity_param { follower_id_to_cpu_min {} follower_id_to_cpu_max { value: 2 } }',
  ),
  ...examples.map(({ text }) => text),
];

function outcomeOf(text: string) {
  const { config, diagnostics } = readConfig(text);
  const plans = config && followerIds(config.groupSize).map((id) => planExperiment(config).forFollower(id));
  return JSON.stringify([plans, diagnostics.map(({ message }) => message)]);
}

function twoValuesFor(field) {
  if (field.map) return [{ 0: 0 }, { 0: 9 }];
  if (messageTypeOf(field)) return [{ seconds: 1 }, { seconds: 2 }];
  if (field.repeated) return [[0], [1]];
  return { bool: [false, true], string: ['a', 'b'] }[field.type] ?? [1, 2];
}

test('no config field is ignored: changing it changes a plan, or what the checks say', () => {
  const fields = configFields();
  const lists = new Set(
    fields.filter(({ field }) => field.repeated && messageTypeOf(field)).map(({ path }) => path.at(-1)),
  );
  const ignored = fields
    .filter(({ field }) => !messageTypeOf(field) || isDuration(messageTypeOf(field)))
    .filter(({ field, path: names }) => {
      const path = names.flatMap((name) => (lists.has(name) ? [name, 0] : [name]));
      const outcomes = (base) => twoValuesFor(field).map((value) => outcomeOf(editConfig(base, [{ path, value }])));
      return bases.every((base) => new Set(outcomes(base)).size === 1);
    });
  expect(ignored.map(({ path }) => path.join('.'))).toEqual(FOR_THE_LEADER);
});
