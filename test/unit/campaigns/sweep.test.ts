import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configFilesOf } from '../../../src-main/experiment/expand/expansion.ts';
import { readCampaignFile } from '../../../src-main/studies/sweep/campaign-file.ts';
import { BY_OPS, configText, op, type Parts, patternText } from '../experiment/configs.ts';
import { folderWith, reading } from './files.ts';

const sweepText = (parameters: string, more = '', template = 'template.textpb') =>
  `traffic_pattern_template_file_path: "${template}"\nverbsmarks_sweep_parameters {\n${parameters}\n}\n${more}`;
const sweep = (parameters: string, parts: Parts = {}, more = '', overrides = {}) =>
  reading(sweepText(parameters, more), { 'template.textpb': configText(parts) }, overrides);

test('parameters vary in their fixed order, with the repetition last and unnamed', async () => {
  const { expansion } = await sweep(
    `op_ratio_configs { ${op('WRITE')} } op_ratio_configs { ${op('SEND_WITH_IMMEDIATE_RECEIVE')} ${op('READ')} }
     message_sizes: 8 number_of_qps: [3, 1]`,
    {},
    'experiment_iterations: 2',
  );
  const stems = [3, 1].flatMap((qps) =>
    ['write-1', 'sendimm-1_read-1'].map((ops) => `numberofqps-${qps}_messagesizes-8_${ops}`),
  );
  expect(configFilesOf(expansion).map(({ name }) => name)).toEqual(
    stems.flatMap((stem, index) => [`${2 * index + 1}_${stem}.textpb`, `${2 * index + 2}_${stem}.textpb`]),
  );
});

test('the parameters of explicit traffic reach the config', async () => {
  const { configs, expansion } = await sweep(
    `number_of_qps: 2 number_of_repeats: 3 message_sizes: 32 offered_loads: 0.005 inline_threshold: 64 batch_size: 4
     arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_POISSON experiment_time_seconds: 7 traffic_class: 96`,
    { flows: 'explicit_traffic { flows { initiator: 2 target: 1 } flows { initiator: 0 target: 3 } }' },
  );
  const flow = { initiator: 2, target: 1, repeat: 3 };
  const [pattern] = configs[0].trafficPatterns;
  expect(pattern).toMatchObject({
    explicitTraffic: { flows: [flow, flow] },
    openLoopParameters: { offeredLoadGbps: 0.005, arrivalTimeDistributionType: 2 },
    trafficCharacteristics: {
      sizeDistributionParamsInBytes: { mean: 32, min: 32, max: 32 },
      inlineThreshold: 64,
      batchSize: 4,
      experimentTime: { seconds: 7 },
      trafficClass: 96,
    },
  });
  expect(pattern.closedLoopMaxOutstanding).toBeUndefined();
  expect(configFilesOf(expansion)[0].name).toContain('_offeredloads-0.0050000000_');
});

test('iterations and the outstanding limit reach bandwidth traffic', async () => {
  const { configs } = await sweep('iterations: 500 max_outstanding_ops: 3', {
    flows: 'bandwidth_traffic { target: 1 }',
  });
  expect(configs[0].trafficPatterns[0]).toMatchObject({
    bandwidthTraffic: { iterations: 500 },
    closedLoopMaxOutstanding: 3,
  });
});

test('threads cut the patterns or copy the first, pinned from core 1 on the followers that take part', async () => {
  const second = patternText({
    pattern: 'global_traffic_id: 5',
    flows: 'bandwidth_traffic { initiator: 2 target: 3 }',
  });
  const { configs, warnings } = await sweep('number_of_threads: [1, 3]', { top: second });
  expect(configs.map(({ trafficPatterns }) => trafficPatterns.map((one) => one.globalTrafficId))).toEqual([
    [0],
    [0, 5, 6],
  ]);
  const pins = configs[1].explicitThreadAffinityParam.explicitThreadAffinityConfigs;
  expect(pins.map((pin) => `${pin.followerId}/${pin.trafficPatternId}@${pin.cpuCoreId}`).join(' ')).toBe(
    '0/0@1 1/0@1 2/5@2 3/5@2 0/6@3 1/6@3',
  );
  expect(warnings).toEqual([]);
});

test.each([
  ['number_of_qps: 2', { flows: 'bandwidth_traffic { target: 1 }' }, /needs a pattern with explicit_traffic/],
  ['iterations: 5', {}, /needs a pattern with bandwidth_traffic/],
  ['message_sizes: 8', { size: BY_OPS, ops: op('WRITE', 'op_size: 8') }, /would change nothing/],
  ['arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_FIXED', {}, /needs an open loop/],
  ['offered_loads: 1 max_outstanding_ops: 1', {}, /Keep one/],
  ['batch_size: [1, 9]', {}, /With batch_size=9.*could never be posted/],
  ['number_of_threads: 0', {}, /must be from 1/],
  ['number_of_threads: 4096 number_of_qps: 100000', {}, /over 100,000 flows/],
])('%s is refused, at its line, where it does not fit', async (parameters, parts, message) => {
  const { errors, expansion } = await sweep(parameters, parts);
  expect(errors).toEqual([expect.stringMatching(message)]);
  expect(errors[0]).toMatch(/^3: /);
  expect(expansion).toBeNull();
});

test('too many points are refused without being made', async () => {
  const values = `[${Array.from({ length: 1000 }, (_, index) => index + 1).join()}]`;
  const { errors } = await sweep(`message_sizes: ${values} batch_size: ${values} inline_threshold: ${values}`);
  expect(errors).toEqual([expect.stringContaining('1,000,000,000 points')]);
});

test('each other field has an effect or a warning', async () => {
  const { expansion, warnings } = await sweep(
    '',
    {},
    `hosts { name: "a" ip: "192.0.2.1" follower_count: 3 } hosts { name: "b" } hosts { name: "c" follower_count: 0 }
     experiment_label: "L" experiment_description: "D" remote_base_dir: "/scratch"
     local_base_dir: "x" experiment_execution_log: "y"`,
  );
  expect(expansion).toMatchObject({ name: 'L', description: 'D', remoteDir: '/scratch' });
  expect(expansion.hosts).toEqual([{ name: 'a', hostname: '192.0.2.1', followers: 3 }, { name: 'b' }]);
  expect(warnings.join()).toMatch(/left out.*local_base_dir has no effect.*experiment_execution_log has no effect/);
});

test('a swept time that --time replaces labels no point', async () => {
  const { labels, warnings } = await sweep('experiment_time_seconds: [5, 9] batch_size: 2', {}, '', {
    experimentTimeNs: 1e9,
  });
  expect(labels).toEqual(['batch_size=2']);
  expect(warnings).toEqual([expect.stringContaining('measured time that was given replaces it')]);
});

test('the template is found above the file, or beside it, and otherwise its neighbours are suggested', async () => {
  const folder = folderWith({
    'configs/far.textpb': configText(),
    'a/b/near.textpb': configText(),
    'a/b/other.textpb': sweepText(''),
  });
  const said = async (template: string) =>
    (await readCampaignFile(join(folder, 'a/b/sweep.textpb'), sweepText('', '', template))).diagnostics.map(
      (one) => one.message,
    );
  expect(await said('configs/far.textpb')).toEqual([]);
  expect(await said('wrong/place/near.textpb')).toEqual([]);
  expect(await said('gone.textpb')).toEqual(['There is no file gone.textpb. Configs beside this file: near.textpb.']);
  expect(await said('other.textpb')).toEqual([expect.stringMatching(/itself a sweep file.*: near.textpb.$/)]);
});

test('a mix that leaves out its ratios is named by the ones it gets', async () => {
  const { expansion } = await sweep('op_ratio_configs { op_ratio { op_code: RDMA_OP_READ } }');
  expect(configFilesOf(expansion)).toEqual([{ name: '1_read-1.textpb', text: expect.stringContaining('ratio: 1') }]);
});
