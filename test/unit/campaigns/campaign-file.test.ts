import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Place } from '../../../src-main/experiment/checks/place.ts';
import { resolveField } from '../../../src-main/experiment/expand/field-paths.ts';
import { loadCampaignFile } from '../../../src-main/studies/sweep/campaign-file.ts';
import { projectRoot } from '../../support/cli.ts';
import { configFields, configText, op, openLoop, type Parts, patternText } from '../experiment/configs.ts';
import { reading } from './files.ts';

const campaign = (text: string, parts: Parts = {}, overrides = {}) =>
  reading(`base_file: "base.textpb"\n${text}`, { 'base.textpb': configText(parts) }, overrides);

test('in a configuration a single field replaces, even with 0, and a repeated field appends', async () => {
  const { configs } = await reading(`
    base { ${configText({ top: 'quorum_time_out_sec: 30 memory_resource_policy { pd_allocation_policy: PD_PER_FOLLOWER }' })} }
    configurations { name: "more" config { quorum_time_out_sec: 0 memory_resource_policy { num_mrs_per_qp: 2 } ${patternText()} } }
    configurations { name: "plain" }`);
  expect(configs.map((one) => [one.quorumTimeOutSec, one.trafficPatterns.length])).toEqual([
    [0, 2],
    [30, 1],
  ]);
  expect(configs[0].memoryResourcePolicy).toMatchObject({ pdAllocationPolicy: 3, numMrsPerQp: 2 });
});

test('variants expand depth-first, under their conditions', async () => {
  const { labels, configs, expansion } = await campaign(`
    configurations { name: "a" }
    configurations { name: "b" }
    variants { name: "op" field: "op_code" choices { name: "w" value: "RDMA_OP_WRITE" } choices { name: "r" value: "RDMA_OP_READ" } }
    variants { field: "batch_size" choices { value: "1" } choices { value: "2" conflict: "r" } choices { value: "4" require: ["r", "b"] } }`);
  expect(labels.map((label) => label.replace(/\w+=| /g, ''))).toEqual([
    'aw1',
    'aw2',
    'ar1',
    'bw1',
    'bw2',
    'br1',
    'br4',
  ]);
  expect(configs.at(-1).trafficPatterns[0].trafficCharacteristics).toMatchObject({
    batchSize: 4,
    opRatio: [{ opCode: 2 }],
  });
  expect(expansion.combinations.at(-1).values.batch_size).toEqual({ text: '4', number: 4 });
  expect(expansion.parameters).toEqual(['configuration', 'op', 'batch_size']);
});

test('a value may be a message, a list, a duration or text, for one member of a list or for all', async () => {
  const { configs, expansion, errors } = await campaign(
    `variants { field: "traffic_patterns[1].open_loop_parameters" values: "${openLoop(1).replace(/^\w+/, '')}" }
     variants { field: "op_ratio" values: "[${[op('READ'), op('WRITE')].map((one) => one.replace(/^\w+/, '')).join()}]" }
     variants { field: "experiment_time" values: "{ nanos: 500000000 }" }
     variants { field: "description" values: "it's text" }
     variants { name: "size" field: ["mean", "min", "max"] values: "64" }`,
    { top: patternText() },
  );
  expect(errors).toEqual([]);
  const { trafficPatterns: patterns, description } = configs[0];
  expect(patterns.map((one) => [one.closedLoopMaxOutstanding, one.openLoopParameters?.offeredLoadGbps])).toEqual([
    [8, undefined],
    [undefined, 1],
  ]);
  for (const { trafficCharacteristics } of patterns) {
    expect(trafficCharacteristics).toMatchObject({
      opRatio: [{ opCode: 2 }, { opCode: 3 }],
      experimentTime: { seconds: 0, nanos: 5e8 },
      sizeDistributionParamsInBytes: { mean: 64, min: 64, max: 64 },
    });
  }
  expect(description).toBe("it's text");
  expect(expansion.combinations[0].values.experiment_time).toEqual({ text: '0.5s', number: 0.5 });
});

test('every field of a config can be named', () => {
  for (const { field, path } of configFields())
    expect(resolveField(new Place(), path.join('.')).at(-1).field).toBe(field);
});

const batch = (rest: string) => `variants { field: "batch_size" ${rest} }`;
const named = (rest: string) => `configurations { name: "a" ${rest} }`;

test.each([
  ['variants { field: "batch_sise" values: "1" }', /Did you mean traffic_patterns.traffic_characteristics.batch_size/],
  [
    'variants { field: "iterations" values: "1" }',
    /could be .*pingpong_traffic.iterations or .*bandwidth_traffic.iterations/,
  ],
  ['variants { field: "bandwidth_traffic.iterations" values: "1" }', /has no place for/],
  ['variants { field: "traffic_patterns[1].override_queue_depth" values: "8" }', /has no place for/],
  [batch('values: "many"'), /needs a whole number/],
  [batch('values: "1 traffic_class: 3"'), /must be one value/],
  [batch('values: ["1", "9"]'), /With batch_size=9.*could never be posted/],
  [batch('choices { value: "1" require: "nobody" }'), /is named 'nobody'/],
  [batch('values: "1"') + batch('name: "again" values: "2"'), /replaces a field that an earlier/],
  [named(batch('choices { value: "1" conflict: "a" }')), /leave no combination/],
  [`trials: 10001`, /over the limit of 10,000/],
  [named('') + named(''), /An earlier configuration is named 'a'/],
  [named('before { args: "ip link show" }'), /No shell splits/],
  [named('before { args: "true" time_limit {} }'), /must be above 0/],
  [named('env { key: "A B" value: "1" }'), /cannot name an environment variable/],
  [named('send { from: "gone" }'), /There is no file/],
  [named('send { from: "base.textpb" to: "../x" }'), /within the commands' working folder/],
  [named('send { from: "base.textpb" private: true } fetch: "./base.textpb"'), /is private/],
  [named('timed_command { args: "true" } set { field: "batch_size" value: "1" }'), /takes the place of an experiment/],
  ['hosts { acquire { args: "true" } }', /needs both/],
])('%s is refused at its line', async (text, message) => {
  const { errors, expansion } = await campaign(text);
  expect(errors).toEqual([expect.stringMatching(message)]);
  expect(errors[0]).toMatch(/^2: /);
  expect(expansion).toBeNull();
});

test('variants that multiply beyond the limit are refused without being made', async () => {
  const values = JSON.stringify(Array.from({ length: 200 }, (_, index) => String(index)));
  const fields = ['batch_size', 'inline_threshold', 'traffic_class', 'timeout', 'min_rnr_timer'];
  const { errors } = await campaign(fields.map((field) => `variants { field: "${field}" values: ${values} }`).join(''));
  expect(errors).toEqual([expect.stringContaining('too many combinations')]);
});

test('a no-break space in a command gets a warning', async () => {
  const { warnings } = await campaign(named('before { args: ["sh", "-c", "echo\u00a0x"] }'));
  expect(warnings).toEqual([expect.stringContaining('no-break space')]);
});

test('--time may not overrule a variant of the time', async () => {
  const { errors } = await campaign(
    'variants { field: "experiment_time.seconds" values: ["1", "2"] }',
    {},
    { experimentTimeNs: 5 },
  );
  expect(errors).toEqual([expect.stringContaining('measured time that was given would replace')]);
});

test.each(readdirSync(join(projectRoot, 'examples', 'campaigns')))('the example %s has no warnings', async (name) => {
  expect((await loadCampaignFile(join(projectRoot, 'examples', 'campaigns', name))).warnings).toEqual([]);
});

test('a base may leave out its defaults, but a ratio of 0 that is asked for is not made 1', async () => {
  const short = { connection: '', ops: 'op_ratio { op_code: RDMA_OP_WRITE }' };
  const { configs } = await campaign('variants { field: "op_ratio" values: "[{ op_code: RDMA_OP_READ }]" }', short);
  expect(configs[0].trafficPatterns).toMatchObject([
    { connectionType: 1, trafficCharacteristics: { opRatio: [{ opCode: 2, ratio: 1 }] } },
  ]);
  const { errors } = await campaign('variants { field: "ratio" values: ["0", "2"] }', short);
  expect(errors).toEqual([expect.stringMatching(/ratio=0.*nothing would be posted/)]);
});

test('examples/ is found from any folder, unless that has a file of the name', async () => {
  const named = 'base_file: "examples/bandwidth.textpb"';
  const sweep = `traffic_pattern_template_file_path: "examples/bandwidth.textpb" experiment_iterations: 1
    verbsmarks_sweep_parameters { message_sizes: [64] }`;
  expect((await reading(named)).configs[0].description).toMatch(/\w/);
  expect((await reading(sweep)).errors).toEqual([]);
  const own = await reading(named, { 'examples/bandwidth.textpb': configText({ top: 'description: "mine"' }) });
  expect(own.configs[0].description).toBe('mine');
  expect((await reading('base_file: "examples/none.textpb"')).errors).toEqual([
    '1: There is no file examples/none.textpb.',
  ]);
});

test('a base in the file may name its hosts', async () => {
  const named = configText()
    .replace(/initiator: 0/, 'initiator: "a"')
    .replace(/target: 1/, 'target: "b"');
  expect((await reading(`base { ${named} }`)).configs[0].followerNames).toEqual(['a', 'b']);
});
