import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planExperiment } from '../../src-main/experiment/plan.ts';
import { readyResponseOf } from '../../src-main/experiment/ready-response.ts';
import { fromProtoJson } from '../../src-shared/wire/reflection.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { configFrom, configText } from '../unit/experiment/configs.ts';

const warned = configText({ traffic: 'min_rnr_timer: 3' });

function folderOfConfigs() {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'warned.pbtxt'), warned);
  writeFileSync(join(cwd, 'bad.txt'), configText({ group: 'group_sise: 4', load: '' }));
  return { cwd };
}

test('check lists the problems of every file, and exits 2 for an error', async () => {
  const { status, stdout, stderr } = await cli(['check', 'bad.txt', 'absent', '.', 'warned.pbtxt'], folderOfConfigs());
  expect({ status, stderr }).toEqual({ status: 2, stderr: '' });
  expect(stdout.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^bad.txt:1:1: .*Did you mean group_size\?$/),
    expect.stringMatching(/^bad.txt:2:1: This pattern has no load/),
    'absent: There is no such file.',
    '.: This is a folder, not a file.',
    expect.stringMatching(/^warned.pbtxt:11:1: warning: min_rnr_timer has no effect/),
    'warned.pbtxt: ok, with 1 warning',
  ]);
});

test("check reads an acceptance's spec as one, and run says what it is", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'order.textpb'), 'adapters_per_host: 8\nlink_rate: "fast"\n');
  const { status, stdout } = await cli(['check', 'examples/specs/delivery.textpb', 'order.textpb'], { cwd });
  expect([status, ...stdout.trimEnd().split('\n')]).toEqual([
    2,
    expect.stringMatching(/delivery.textpb: ok$/),
    expect.stringMatching(/^order.textpb:2:1: .*400G/),
  ]);
  expect((await cli(['run', 'order.textpb', '--local'], { cwd })).stderr).toContain("This is an acceptance's spec");
});

test('check --json gives places and paths, and a warning alone exits 0', async () => {
  const { status, stdout } = await cli(['check', '--json', 'warned.pbtxt'], folderOfConfigs());
  const path = ['traffic_patterns', 0, 'traffic_characteristics', 'min_rnr_timer'];
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    files: [{ file: 'warned.pbtxt', ok: true, diagnostics: [{ severity: 'warning', line: 11, column: 1, path }] }],
  });
});

test("plan prints each follower's plan as ProtoJSON, with warnings apart", async () => {
  const { status, stdout, stderr } = await cli(['plan', 'warned.pbtxt'], folderOfConfigs());
  const plan = planExperiment(configFrom(warned));
  const printed = Object.entries(JSON.parse(stdout)).map(([id, json]) => [id, fromProtoJson('ReadyResponse', json)]);
  expect(status).toBe(0);
  expect(printed).toEqual([0, 1, 2, 3].map((id) => [String(id), readyResponseOf(plan, id)]));
  expect(stderr).toMatch(/^warned.pbtxt:11:1: warning: /);
});

test('plan prints nothing for a bad config, and exits 2', async () => {
  const { status, stdout, stderr } = await cli(['plan', 'bad.txt'], folderOfConfigs());
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(/^bad.txt:1:1: .*\nbad.txt:2:1: .*\n$/);
});
