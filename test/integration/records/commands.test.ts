// The commands that take any record.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { projectRoot } from '../../support/cli.ts';
import { contentsOf } from '../../support/folders.ts';
import { unpack } from '../../support/releases/stored-folder.mjs';
import { HOSTS, kinds, records, SLOW } from './records.ts';

const idsIn = ({ records: all }) => all.map(({ id }) => id);
const placeless = (json: unknown) =>
  JSON.parse(JSON.stringify(json, (key, value) => (key === 'folder' ? undefined : value)));
const typed = vi.hoisted(() => ({ answer: '' }));
vi.mock('node:readline/promises', () => ({
  createInterface: () => ({ question: async () => typed.answer, once() {}, close() {} }),
}));

describe.each(['today', '0.1.0'])('made by %s', (release) => {
  test.each(kinds)('a %s is shown, exported, compared, judged, labelled, made again and pruned', async (kind) => {
    const { root, cli, json, make } = records();
    const id =
      release === 'today'
        ? (await json(...make[kind])).id
        : unpack(release, root)[{ run: 'passed', campaign: 'sizes', fabric: 'check' }[kind]];
    const shown = await json('show', id);
    expect(shown).toMatchObject({ id, standing: { text: expect.any(String) }, findings: expect.any(Array) });
    expect(await cli('show', id.slice(0, -1))).toMatchObject({ status: 0, stdout: expect.stringContaining(id) });
    expect(idsIn(await json('history', '--kind', kind))).toContain(id);

    const starts = { csv: /^(run_id|campaign_id|rail),/, html: /^<!doctype html>/i, json: /^\{/ };
    for (const [format, start] of Object.entries(starts))
      expect(await cli('export', id, '--format', format)).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(start),
      });
    expect((await cli('export', id, '--format', 'textpb')).status).toBe(kind === 'run' ? 0 : 2);

    const judged = await json('judge', id, '--threshold', 'throughput>=1000Gb/s');
    expect(judged).toMatchObject({ id, met: false, standing: { status: 'fail' } });
    expect((await cli('judge', id)).status).toBe(3);

    const before = contentsOf(shown.folder);
    const label = { name: 'Before <b>', note: 'firmware 28', tags: [...shown.tags, 'kept'] };
    await cli('label', id, '--name', label.name, '--note', label.note, '--tag', 'kept', '--tag', 'gone');
    expect(await json('label', id, '--untag', 'gone')).toEqual({ kind, id, ...label });
    expect((await json('history', '--tag', 'kept')).records).toMatchObject([{ id, ...label }]);
    expect(contentsOf(shown.folder)).toEqual({ ...before, 'label.json': expect.any(String) });
    expect(await cli('label', id, '--untag', 'gone')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no tag'),
    });

    const whole = join(root, 'whole.json');
    expect((await cli('export', id, '--format', 'record', '--output', whole)).status).toBe(0);
    const viewsOf = async (reference: string) => [
      placeless(await json('show', reference)),
      (await cli('export', reference, '--format', 'csv')).stdout,
      (await cli('export', reference, '--format', 'html')).stdout,
    ];
    const views = await viewsOf(id);
    expect(views[0]).toMatchObject(label);

    const again = await json('rerun', id, ...(release === 'today' ? [] : [...HOSTS, '--device', 'mlx5_0']));
    expect(again).toMatchObject({
      rerunOf: id,
      findings: expect.not.arrayContaining([expect.objectContaining({ code: 'point-failed' })]),
    });
    expect(again.outcome ?? again.state).toBe(kind === 'fabric' ? 'finished' : 'passed');
    expect(again.name).not.toBe(label.name);
    if (release === 'today')
      expect(await cli('compare', id, again.id)).toMatchObject({
        status: 0,
        stdout: expect.stringContaining(again.id),
      });
    expect(await json('compare', id, whole)).toMatchObject({ format: 'verbslab-comparison' });

    expect((await json('prune', id, '--dry-run')).removed[0]).toMatchObject({ kind, id });
    expect(existsSync(shown.folder)).toBe(true);
    expect((await cli('prune', id)).status).toBe(0);
    expect(existsSync(shown.folder)).toBe(false);
    const left = idsIn(await json('history'));
    expect([left.includes(id), left.includes(again.id)]).toEqual([false, true]);

    // The file needs nothing of the history.
    expect(await viewsOf(whole)).toEqual(views);
    expect(await cli('label', whole, '--name', 'x')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('exported file'),
    });
  });
});

test('`last` is the latest run, or under `fabric` the latest check, whatever else lies in the data folder', async () => {
  const { root, cli, json, make } = records();
  const [campaign, run, check] = [await json(...make.campaign), await json(...make.run), await json(...make.fabric)];
  for (const home of ['fabric', 'runs', 'campaigns']) {
    writeFileSync(join(root, 'data', home, 'zz-notes.txt'), 'mine');
    mkdirSync(join(root, 'data', home, 'zz-old'));
  }
  expect((await json('show', 'last')).id).toBe(run.id);
  expect((await json('show', 'last-campaign')).id).toBe(campaign.id);
  expect((await json('show', 'last-fabric')).id).toBe(check.id);
  expect((await json('fabric', 'show', 'last')).id).toBe(check.id);
  expect(idsIn(await json('history'))).toEqual([check.id, run.id, campaign.id]);
  expect((await json('history', '--points')).records).toHaveLength(6);
  expect(await cli('compare', run.id, check.id)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('of one kind'),
  });
});

describe('delete', () => {
  test('asks, and removes only on a yes', async () => {
    const { cli, json, make } = records();
    const { id, folder } = await json(...make.run);
    expect(await cli('delete', id)).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
    for (const stream of [process.stdin, process.stderr]) {
      const { isTTY } = stream;
      stream.isTTY = true;
      onTestFinished(() => void (stream.isTTY = isTTY));
    }
    for (const [answer, status] of [
      ['', 130],
      ['no', 130],
      ['yes', 0],
    ] as const) {
      expect(existsSync(folder)).toBe(true);
      typed.answer = answer;
      expect(await cli('delete', id)).toMatchObject({ status, stderr: expect.stringContaining(id) });
    }
    expect(existsSync(folder)).toBe(false);
  });

  test('takes a campaign with its runs, and never one of its points alone', async () => {
    const { cli, json, make } = records();
    const [{ id, points }, run] = [await json(...make.campaign), await json(...make.run)];
    const refused = await cli('delete', run.id, points[0].runId, '--yes');
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(`campaign ${id} needs it`) });
    expect((await json('history', '--points')).records).toHaveLength(5);
    expect((await json('delete', id, '--yes')).removed).toHaveLength(4);
    expect(idsIn(await json('history', '--points'))).toEqual([run.id]);
  });

  test.each(kinds)("leaves a %s's --out folder, and any copy", async (kind) => {
    const { root, cli, json, make } = records();
    const [out, copy] = [join(root, 'out'), join(root, 'copy')];
    const { id } = await json(...make[kind], '--out', out);
    cpSync(out, copy, { recursive: true });
    expect((await cli('delete', copy, '--yes')).status).toBe(2);
    expect((await cli('delete', id, '--yes')).status).toBe(0);
    expect(await json('history', '--points')).toEqual({ records: [], unreadable: [] });
    expect(contentsOf(out)).toEqual(contentsOf(copy));
    expect((await json('show', out)).id).toBe(id);
  });
});

describe('resume', () => {
  const runIdsOf = ({ points }) => points.map(({ runId }) => runId);

  test.each(['interrupted', 'crashed'])('goes on with a campaign that was %s', async (how) => {
    const { watched, cli, json, make } = records();
    const stopped = await watched([...make.campaign, '--json'], (text, ctrlC) => text.startsWith('[2/3]') && ctrlC());
    const first = JSON.parse(stopped.stdout);
    expect([stopped.status, first.state]).toEqual([130, 'interrupted']);
    const path = join(first.folder, 'campaign.json');
    if (how === 'crashed') writeFileSync(path, readFileSync(path, 'utf8').replaceAll('"interrupted"', '"running"'));
    expect((await json('history')).records).toMatchObject([{ isResumable: true, standing: { text: 'Interrupted' } }]);
    const second = await json('resume', 'last');
    expect(second).toMatchObject({ id: first.id, state: 'passed' });
    expect(runIdsOf(second)[0]).toBe(runIdsOf(first)[0]);
    expect(await cli('resume', first.id)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no points left'),
    });
  });

  test("runs only a campaign's failed points again, also when one of its points is named", async () => {
    const { model, watched, json, make } = records();
    let mend = () => {};
    const { status, stdout } = await watched([...make.campaign, '--json'], (text) => {
      if (text.startsWith('[2/3] size')) mend = model.inject({ kind: 'out-of-queue-pairs', host: 'gpu02', device: 0 });
      if (text.startsWith('[3/3] size')) mend();
    });
    const first = JSON.parse(stdout);
    expect([status, ...first.points.map(({ state }) => state)]).toEqual([1, 'passed', 'failed', 'passed']);
    const second = await json('resume', runIdsOf(first)[1]);
    expect(second).toMatchObject({ id: first.id, state: 'passed', findings: [] });
    expect(runIdsOf(second).map((id, index) => id === runIdsOf(first)[index])).toEqual([true, false, true]);
    await json('delete', first.id, '--yes');
    expect((await json('history', '--points')).records).toEqual([]);
  });

  test('replays what a fabric check had measured, measures the rest, and judges the whole', async () => {
    const { model, watched, cli, json, make } = records();
    const stopped = await watched([...make.fabric, '--json'], (text, ctrlC) => text.startsWith('Round 3 ') && ctrlC());
    const first = JSON.parse(stopped.stdout);
    const measured = first.paths.filter(({ gbps }) => gbps !== null);
    expect([stopped.status, measured.length]).toEqual([130, 4]);
    await cli('label', first.id, '--name', 'Rack 7');
    expect((await json('judge', first.id, '--threshold', 'throughput>=300Gb/s')).standing.status).toBe('untested');
    // Whatever is measured from now on shows it.
    model.inject(SLOW);
    const second = await json('resume', 'last');
    expect(second).toMatchObject({ id: first.id, name: 'Rack 7', state: 'finished', thresholds: { met: false } });
    expect(second.paths).toHaveLength(12);
    expect(second.paths).toEqual(
      expect.arrayContaining(measured.map(({ from, to, gbps }) => expect.objectContaining({ from, to, gbps }))),
    );
    expect(second.paths.filter(({ from, gbps }) => from === 2 && gbps < 110)).toHaveLength(2);
    expect(second.findings).toContainEqual(expect.objectContaining({ code: 'resumed', status: 'warn' }));
    expect(await cli('resume', first.id)).toMatchObject({ status: 2, stderr: expect.stringContaining('nothing left') });
  });

  test('makes a run that was cut short again, with its thresholds', async () => {
    const { watched, cli, json, make } = records();
    await watched([...make.run, '--threshold', 'throughput>=1000Gb/s'], (_text, ctrlC) => ctrlC());
    const first = await json('show', 'last');
    expect(first.standing).toMatchObject({ status: 'untested', text: 'Interrupted' });
    const second = await json('resume', 'last');
    expect(second).toMatchObject({ outcome: 'passed', seed: first.seed, verdict: { met: false } });
    expect(await cli('resume', second.id)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('nothing to resume'),
    });
  });
});

describe.each(['run', 'fabric'] as const)('rerun of a %s', (kind) => {
  const names = ['gpu01', 'gpu02', 'gpu03', 'gpu04'].slice(0, kind === 'run' ? 4 : 2);

  test.each(['today', '0.1.0'])('made by %s on a list named "local" goes to those hosts', async (release) => {
    const { cli, json, make, targets } = records();
    expect((await cli('hosts', 'import', 'local', names.join())).status).toBe(0);
    const { id, folder } = await json(...make[kind].slice(0, -1), 'local');
    if (release !== 'today') rmSync(join(folder, 'target.json'));
    expect((await cli('rerun', id)).status).toBe(0);
    expect(targets.map(({ remote }) => remote?.hosts.length)).toEqual([names.length, names.length]);
  });

  test.each(['today', '0.1.0'])('made by %s does not need its list any more', async (release) => {
    const { cli, json, make, targets } = records();
    await cli('hosts', 'import', 'rack', names.join());
    const { id, folder } = await json(...make[kind].slice(0, -1), 'rack');
    if (release !== 'today') rmSync(join(folder, 'target.json'));
    expect((await cli('hosts', 'edit', 'rack', '--rename', 'row')).status).toBe(0);
    expect((await cli('rerun', id)).status).toBe(0);
    expect(targets[1].remote?.hosts.map(({ name }) => name)).toEqual(names);
  });
});

test.each(['../../escaped', 'logs/../../../escaped', '..\\..\\escaped', 'C:escaped', '.. /escaped', 'ROOT/escaped'])(
  'a whole record with a file at %s is refused',
  async (path) => {
    const { root, cli, file } = records();
    vi.stubEnv('TMPDIR', root);
    const files = ['run.json', path.replace('ROOT', root)].map((one) => ({
      path: one,
      encoding: 'utf8',
      content: '{}',
    }));
    const whole = file('whole.json', JSON.stringify({ format: 'verbslab-record', version: 1, kind: 'run', files }));
    expect(await cli('show', whole)).toMatchObject({ status: 2, stderr: expect.stringMatching(/whole\.json.*path/) });
    expect(existsSync(join(root, 'escaped'))).toBe(false);
  },
);

test('a label, a target, steps and a whole record of version 1 open, and newer ones are left alone', async () => {
  const { root, cli, json, targets } = records();
  const samples = join(projectRoot, 'test', 'fixtures', 'records');
  cpSync(join(samples, 'version-1'), join(root, 'data'), { recursive: true });
  const label = { name: 'Rack 7', note: 'A stored sample', tags: ['sample'] };
  const { folder, paths } = await json('show', 'last-fabric');
  expect(await json('show', join(samples, 'whole-version-1.json'))).toMatchObject({
    ...label,
    state: 'interrupted',
    paths,
  });

  for (const name of ['label.json', 'target.json', 'steps.ndjson']) {
    const text = readFileSync(join(folder, name), 'utf8');
    writeFileSync(join(folder, name), text.replace(/"version": ?1/, '"version": 2'));
    const before = contentsOf(folder);
    expect(await cli('resume', folder)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`${name} was written by a newer`),
    });
    expect(contentsOf(folder)).toEqual(before);
    writeFileSync(join(folder, name), text);
  }
  expect(await json('resume', 'last')).toMatchObject({ ...label, verdict: { status: 'healthy' } });
  expect(targets).toMatchObject([{ remote: { hosts: [{ name: 'gpu01', user: 'ops' }, {}, {}] } }]);
});

test('a whole record opens with its keys in any order, and a summary says that it is not one', async () => {
  const { cli, json, file, make } = records();
  const { id } = await json(...make.run);
  const whole = JSON.parse((await cli('export', id, '--format', 'record')).stdout);
  const { record, ...rest } = whole;
  expect(await json('show', file('sorted.json', JSON.stringify({ record, ...rest })))).toMatchObject({ id });
  const summary = await cli('show', file('shown.json', JSON.stringify(record)));
  expect(summary).toMatchObject({ status: 2, stderr: expect.stringContaining('Export the whole record') });
});
