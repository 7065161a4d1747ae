import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadConfigFile } from '../../../src-main/experiment/config-file.ts';
import { limits } from '../../../src-main/experiment/limits.ts';
import { overviewOf } from '../../../src-main/experiment/overview.ts';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { readMessage } from '../../../src-main/experiment/read-message.ts';
import { readyResponseOf } from '../../../src-main/experiment/ready-response.ts';
import { fromText, toProtoJson, toText } from '../../../src-shared/wire/reflection.ts';
import { scratchFolder } from '../../support/cli.ts';
import { configFrom, configText, examples, fixedSize } from './configs.ts';

const listed = (source) => readConfig(source).diagnostics.map((one) => `${one.line}:${one.column}: ${one.message}`);
const asJson = (text) => JSON.stringify(toProtoJson('Experiment', configFrom(text)), null, 2);

describe('reading', () => {
  test.each(examples)('$name reads as protobufjs reads it, in both formats', ({ text }) => {
    const expected = fromText('Experiment', text);
    expect(readConfig(text).draft).toEqual(expected);
    expect(readConfig(JSON.stringify(toProtoJson('Experiment', expected))).draft).toEqual(expected);
  });

  const text = configText({ top: 'description: "10 µs"' });
  const utf16 = (source) => Buffer.from(source, 'utf16le');
  test.each([
    ['a UTF-8 mark', (source) => Buffer.from(`\ufeff${source}`)],
    ['a mark in a string', (source) => `\ufeff${source}`],
    ['CRLF', (source) => source.replaceAll('\n', '\r\n')],
    ['CR', (source) => source.replaceAll('\n', '\r')],
    ['UTF-16 LE', (source) => utf16(`\ufeff${source}`)],
    ['UTF-16 BE', (source) => utf16(`\ufeff${source}`).swap16()],
    ['unmarked UTF-16 LE', utf16],
    ['unmarked UTF-16 BE', (source) => utf16(source).swap16()],
    ['Windows-1252', (source) => Buffer.from(source, 'latin1')],
  ])('%s changes neither values nor places', (_, save) => {
    expect(readConfig(save(text)).config).toEqual(configFrom(text));
    expect(readConfig(save(asJson(text))).config).toEqual(configFrom(text));
    const broken = text.replace('target', 'traget');
    expect(listed(save(broken))).toEqual(listed(broken));
  });

  test('takes every spelling that text format allows', () => {
    const spelled = configText({
      group: 'group_size: 0x4;',
      flows: 'explicit_traffic: < flows: [{ initiator: 0, target: 1 }, <initiator: 2 target: 3>] bidirectional: t >,',
      connection: 'connection_type: 1',
      size: fixedSize('1e3f'),
      top: `description: 'a#' "\\x62"\n "\\303\\251"
        follower_alias_to_id [{ key: "__proto__" }, { key: "b" value: 1 }, { value: 2 key: "c" }, { key: "d" value: 3 }]`,
    });
    expect(configFrom(spelled)).toEqual(fromText('Experiment', spelled));
    expect(configFrom(spelled).description).toBe('a#bé');
    expect(Object.keys(configFrom(spelled).followerAliasToId)).toContain('__proto__');
  });

  test('takes JSON with snake_case names, quoted numbers, nulls, comments and trailing commas', () => {
    const json = asJson(configText()).replace('"groupSize": 4', '// four\n"group_size": "4", "description": null');
    expect(configFrom(json.replace('"1s"', '"1s",'))).toEqual(configFrom(configText()));
  });

  test('reads skip_latency_stats as sample_latency', () => {
    const config = configFrom(configText({ flows: 'pingpong_traffic { target: 1 skip_latency_stats: true }' }));
    expect(config.trafficPatterns[0].pingpongTraffic.sampleLatency).toBe(true);
  });

  test('reads other messages of the schema too', () => {
    expect(readMessage('Flow', 'target: 3').message).toEqual({ initiator: 0, target: 3, repeat: 0 });
  });

  test('gives a draft when only the meaning is wrong', () => {
    expect(readConfig(configText({ load: '' }))).toMatchObject({ config: null, draft: { groupSize: 4 } });
    expect(readConfig(configText({ top: 'colour: 1' })).draft).toBeNull();
  });

  test('checks the time that replaces experiment_time', () => {
    const { config } = readConfig(configText({ time: '' }), { experimentTimeNs: 2.5e9 });
    expect(config.trafficPatterns[0].trafficCharacteristics.experimentTime).toEqual({ seconds: 2, nanos: 5e8 });
    expect(readConfig(configText(), { experimentTimeNs: 0 }).config).toBeNull();
  });
});

describe('mistakes', () => {
  test('all are reported at once, each at its place', () => {
    const text = configText({
      flows: 'explicit_traffic { flows { initiator: 0 target: 9 } }',
      load: 'closed_loop_max_outstandng: 8',
      ops: 'op_ratio { op_code: WRITE ratio = 1 }',
      traffic: '  batch_size: 16',
    });
    expect(listed(text)).toEqual([
      '3:41: Follower 9 is outside the group: with group_size 4, ids run from 0 to 3.',
      "4:1: There is no field 'closed_loop_max_outstandng' here. Did you mean closed_loop_max_outstanding?",
      "8:21: op_code cannot be 'WRITE'. Did you mean RDMA_OP_WRITE?",
      "8:33: Write ':' in place of '='.",
      '11:3: A batch of 16 could never be posted, because closed_loop_max_outstanding is 8.',
    ]);
  });

  test.each([
    [{ top: 'group_size: 5' }, 'group_size: 5', /given twice/],
    [{ pattern: 'bandwidth_traffic { target: 1 }' }, 'bandwidth_traffic', /cannot stand beside explicit_traffic/],
    [{ pattern: 'batch_size: 2' }, 'batch_size', /belongs inside traffic_characteristics\./],
    [{ pattern: 'description: "x"' }, 'description', /belongs at the top level/],
    [{ top: 'colour: 1' }, 'colour', /Choose from group_size, /],
    [{ connection: 'connection_type: rc' }, 'rc', /Did you mean CONNECTION_TYPE_RC\?/],
    [{ connection: 'connection_type: "CONNECTION_TYPE_RC"' }, '"CONNECTION_TYPE_RC"', /without quotes/],
    [{ connection: 'connection_type: 7' }, '7', /Choose CONNECTION_TYPE_RC, \w+_UD or \w+_UC/],
    [{ group: 'group_size: 2147483648' }, '2147483648', /out of range/],
    [{ group: 'group_size 4' }, 'group_size', /':' is missing/],
    [{ traffic: 'timeout: -1' }, '-1', /out of range/],
    [{ traffic: 'batch_size: 1.5' }, '1.5', /whole number/],
    [{ traffic: 'batch_size:\ntimeout: 3' }, 'batch_size:', /has no value/],
    [{ traffic: 'batch_size: [1, 2]' }, 'batch_size', /not a list/],
    [{ flows: 'bandwidth_traffic { target: 1 iterations: 9007199254740993 }' }, '9007199254740993', /out of range/],
    [{ flows: 'bandwidth_traffic { target: 1 bidirectional: yes }' }, 'yes', /true or false/],
    [{ size: fixedSize('4 pages') }, '4 pages', /without a unit/],
    [{ size: fixedSize('4,096') }, '4,096', /no separators/],
    [{ size: fixedSize('nan') }, 'nan', /finite/],
    [{ time: 'experiment_time: "5s"' }, 'experiment_time: "5s"', /\{ seconds: 1 /],
    [{ top: 'description: "open' }, '"open', /Close its quotes/],
    [{ top: 'description: “curly”' }, '“curly”', /straight double quotes/],
    [{ top: '// note' }, '// note', /starts with '#'/],
    [{ top: '}' }, '}', /closes nothing/],
    [{ traffic: 'batch_size: 010' }, '010', /is 8, .* octal/],
    [{ top: 'x\u001b: 1' }, 'x\u001b', /'x\\u\{1b\}'/],
  ])('%j is one problem', (parts, marked, message) => {
    const text = configText(parts);
    const found = readConfig(text).diagnostics.map((one) => [text.slice(one.start, one.end), one.message]);
    expect(found).toEqual([[marked, expect.stringMatching(message)]]);
  });

  test('the brace that was left open is the one blamed', () => {
    const text =
      'group_size: 2\ntraffic_patterns {\n  explicit_traffic {\n    flows { target: 1 }\n  connection_type: 1\n}';
    expect(listed(text)).toEqual(["3:20: This '{' is never closed. Add its '}'."]);
  });

  test('JSON has places too', () => {
    const json = asJson(configText()).replace('"groupSize": 4,', '"groupSise": 4').replace('"1s"', '"1m"');
    const lineOf = (part) => json.split('\n').findIndex((line) => line.includes(part)) + 1;
    expect(listed(json.replace('"target": 1', '"target": 4'))).toEqual([
      "2:3: There is no field 'groupSise' here. Did you mean groupSize?",
      "2:16: A ',' is missing after this.",
      `${lineOf('"1m"')}:9: experimentTime needs a duration, such as "1.5s".`,
      expect.stringMatching(`^${lineOf('"target"')}:13: Follower 4 is outside`),
    ]);
  });

  test.each([
    ['hosts { name: "a" } traffic_pattern_template_file_path: "x"', /is a sweep file/],
    [toText('ResultReport', { config: { groupSize: 2 }, description: 'x' }), /is a run's report/],
    ['{ "followerResults": [] }', /is a run's report/],
    ['# only a comment\n', /no settings/],
    [Buffer.from([8, 2, 26, 3, 1, 0, 0]), /binary/],
  ])('another kind of file is named: %j', (source, message) => {
    expect(listed(source)).toEqual([expect.stringMatching(message)]);
  });

  test('size, nesting and the list of errors are bounded', () => {
    expect(listed(' '.repeat(limits.fileBytes + 1))).toEqual([expect.stringMatching(/limit of 8 MiB/)]);
    expect(listed('a {'.repeat(100_000)).join()).toMatch(/nested more than 32/);
    expect(listed(`a: [${'1,'.repeat(limits.values)}]`).join()).toMatch(/more than 1,000,000 values/);
    expect(listed(configText({ top: '/* '.repeat(1e6) }))).toHaveLength(1);
    const many = listed(configText({ top: 'unheard_of: 1\n'.repeat(5000) }));
    expect(many).toHaveLength(limits.diagnostics + 1);
    expect(many.at(-1)).toMatch(/more errors/);
  });
});

test('damaged files never crash the reader, and what it accepts can be planned', () => {
  const sources = examples.flatMap(({ text }) => [text.replace(/#.*/g, ''), asJson(text)]);
  const pieces = [
    ...'{}<>[]:,;="\'#\\-.\n\r\0 09'.split(''),
    '/*',
    '//',
    'null',
    '1e999',
    '99999999999',
    '__proto__',
    '\ud800',
  ];
  const damage = fc.tuple(fc.nat(), fc.nat(12), fc.oneof(fc.constantFrom('', ...pieces), fc.string({ maxLength: 4 })));
  let accepted = 0;
  fc.assert(
    fc.property(fc.constantFrom(...sources), fc.array(damage, { minLength: 1, maxLength: 4 }), (source, damages) => {
      const text = damages.reduce((sofar, [at, cut, piece]) => {
        const start = at % (sofar.length + 1);
        return sofar.slice(0, start) + piece + sofar.slice(start + cut);
      }, source);
      const { config, diagnostics } = readConfig(text);
      expect(diagnostics.every(({ start, end }) => start >= 0 && start <= end && end <= text.length)).toBe(true);
      expect(config === null).toBe(diagnostics.some(({ severity }) => severity === 'error'));
      if (!config) return;
      accepted++;
      const plan = planExperiment(config);
      expect(readyResponseOf(plan, 0).status.code).toBe(0);
      expect(overviewOf(config).plannedNs).toBe(plan.plannedNs);
    }),
    { seed: 11, numRuns: 1000 },
  );
  expect(accepted).toBeGreaterThan(10);
});

test('loading a file gives its warnings, or throws all its problems as bad input', async () => {
  const path = join(scratchFolder(), 'config');
  writeFileSync(path, configText({ time: '', traffic: 'min_rnr_timer: 3' }));
  const { warnings } = await loadConfigFile(path, { experimentTimeNs: 1e9 });
  expect(warnings).toMatchObject([{ kind: 'input', message: expect.stringContaining(`${path}:11:1: min_rnr_timer`) }]);
  await expect(loadConfigFile(path)).rejects.toMatchObject({
    problems: [`${path}:7:1: experiment_time`, `${path}:11:1: warning: `].map((start) => ({
      kind: 'input',
      message: expect.stringContaining(start),
    })),
  });
});
