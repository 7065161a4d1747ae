import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configFields, type SchemaField } from '../../src-renderer/parts/experiment/schema.ts';
import { chooseFile, savedFile, screenshots } from '../support/browser.ts';
import { scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { config, openExperiment, poll } from './experiment-page.ts';

describe.skipIf(lacks('chromium'))('the Experiment screen', () => {
  test('keeps the form and the text in step, with the comments, and undoes a form edit', async () => {
    const { page, editor, field, enter, write, text, stat } = await openExperiment();
    await screenshots(page, 'experiment');
    await write(config);
    await poll(() => field('Operations in flight').inputValue()).toBe('8');
    await enter('Operations in flight', '32');
    await enter('Message size', '64k');
    await enter('Measured time', '1.5 s');
    await poll(text).toBe(
      config.replace(': 8 ', ': 32 ').replace('4096', '65536').replace('seconds: 1', 'seconds: 1 nanos: 500000000'),
    );
    expect(await field('Message size').inputValue()).toBe('64 KiB');
    expect(await stat('Duration')).toBe('1.5 s');
    await editor.press('ControlOrMeta+z');
    await poll(() => field('Measured time').inputValue()).toBe('1 s');
    await enter('flow 1: Queue pairs', '5');
    await poll(() => stat('Queue pairs')).toBe('10');
    expect(await page.getByRole('img', { name: /Who sends to whom/ }).textContent()).toContain('0 to 1: 5 queue pairs');
  });

  test('keeps the workload and the comments through other choices, patterns and a campaign', async () => {
    const { page, server, field, enter, write, text, button } = await openExperiment();
    const own = config.replace('WRITE', 'READ').replace('4096', '2048');
    const choose = async (label: string, ...options: string[]) => {
      for (const option of options) {
        const before = text();
        await field(label).selectOption({ label: option });
        await poll(text).not.toBe(before);
      }
    };
    await write(own);
    await poll(() => field('Message size').inputValue()).toBe('2 KiB');
    await choose('Kind of traffic', 'A collective', 'Over all hosts');
    expect(text()).toMatch(/outstanding: 8 {2}# in flight[^]*RDMA_OP_READ[^]*mean: 2048/);
    await choose('Kind of traffic', 'Explicit flows');
    await choose('operation 1: Operation', 'FETCH_ADD', 'WRITE');
    expect(text()).toBe(own.replace('READ', 'WRITE'));

    await write(config.replace('target: 1 }', 'target: 1 repeat: 3 }'));
    const single = text();
    await button('Duplicate this pattern').click();
    await poll(text).toMatch(/# in flight[^]*# in flight/);
    await poll(() => field('Pattern').inputValue()).toBe('1');
    await choose('Kind of traffic', 'Incast');
    await field('Pattern').selectOption('0');
    await button('Remove this pattern').click();
    await poll(text).not.toContain('explicit_traffic');
    await button('Undo').click();
    await poll(() => field('Pattern').locator('option').count()).toBe(2);
    await field('Pattern').selectOption('1');
    await choose('Kind of traffic', 'Explicit flows');
    expect(text()).toBe(single + single.slice(single.indexOf('traffic_patterns')));

    await enter('Name', 'Trial');
    await button('Save').click();
    await page.getByText('Saved', { exact: true }).waitFor();
    await page.evaluate(() => location.assign('#/campaigns/new'));
    const campaign = () => JSON.parse(readFileSync(join(server.home, 'campaign-draft.json'), 'utf8')).text;
    const base = field('Base experiment');
    await base.getByText('Saved: Trial').waitFor({ state: 'attached' });
    await base.selectOption('Written in the text');
    await poll(campaign).toMatch(/^base {/m);
    const written = campaign();
    await base.selectOption('Saved: Trial');
    await poll(campaign).toContain('repeat: 3');
    expect(await base.locator('option:checked').textContent()).toBe('Saved: Trial');
    await base.selectOption('Written in the text');
    await poll(campaign).toBe(written);
  });

  test('shows the defaults that a config leaves out, and keeps every operation when one gets a weight', async () => {
    const { page, field, enter, write, text, button } = await openExperiment();
    const short = config.replaceAll(/^ +(connection|message_size_distribution)_type.*\n| ratio: 1/gm, '');
    await write(short);
    await page.getByText('No problems').waitFor();
    await poll(() => field('Operations in flight').inputValue()).toBe('8');
    const chosen = (label: string) => field(label).locator('option:checked').textContent();
    expect([await chosen('Connection'), await chosen('Sizes')]).toEqual(['Reliable (RC)', 'One for all']);
    await button('Add operation').click();
    await poll(text).toContain('op_ratio { op_code: RDMA_OP_READ }');
    expect(await field('operation 2: Weight').getAttribute('placeholder')).toBe('1');
    await screenshots(page, 'experiment-defaults');
    await enter('operation 2: Weight', '3');
    await poll(text).toMatch(/RDMA_OP_WRITE ratio: 1 }[^]*RDMA_OP_READ ratio: 3 }/);
  });

  test('marks a broken config in the text, the list and the form, and runs only a sound one', async () => {
    const { page, field, enter, write, button } = await openExperiment();
    await write(config.replace('connection_type', 'conection_type'));
    const problems = page.getByRole('list', { name: 'Problems' });
    await problems
      .getByRole('button', { name: /7:3.*connection_type/ })
      .first()
      .click();
    expect(await page.evaluate(() => String(getSelection()))).toBe('conection_type');
    expect(await page.locator('.cm-lintRange-error').allTextContents()).toContain('conection_type');
    expect(await field('Followers').isDisabled()).toBe(true);
    await screenshots(page, 'experiment-unreadable');

    await write(config.replace('target: 1', 'target: 7'));
    await poll(() => field('flow 1: Target').getAttribute('aria-invalid')).toBe('true');
    await page.keyboard.press('ControlOrMeta+Enter');
    await poll(() => page.evaluate(() => String(getSelection()))).toBe('target: 7');
    await screenshots(page, 'experiment-error');

    await enter('flow 1: Target', '1');
    await problems.waitFor({ state: 'detached' });
    await field('Measured time').fill('3 parsecs');
    await page.keyboard.press('ControlOrMeta+Enter');
    await page.getByText('"3 parsecs" cannot be used for Measured time').waitFor();
    await button('Drop it').click();
    await page.waitForURL(/#\/run/);
  });

  test('completes names and values, and explains them, from the schema', async () => {
    const { page, editor, write, text } = await openExperiment();
    await write(config);
    await editor.getByText('closed_loop_max_outstanding').hover({ position: { x: 60, y: 6 } });
    await page.locator('.schema-help', { hasText: 'Closed loop: each initiating follower' }).waitFor();
    for (const [typed, offered] of [
      ['thread_affinity_t', 'thread_affinity_type'],
      ['SEPARATE_S', 'PATTERN_SEPARATE_STRICT'],
    ]) {
      await page.keyboard.type(typed);
      await page.getByRole('option', { name: offered, selected: true }).waitFor();
      await screenshots(page, 'experiment-completion');
      await page.getByRole('option', { name: offered, selected: true }).click();
    }
    await poll(text).toBe(`${config}thread_affinity_type: THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE_STRICT`);
  });

  test('builds patterns from the form, and draws 256 followers as a matrix', async () => {
    const { page, field, enter, write, text, stat, button } = await openExperiment();
    await write(config);
    await enter('Followers', '6');
    await button('Duplicate this pattern').click();
    await poll(() => field('Pattern').inputValue()).toBe('1');
    await field('Kind of traffic').selectOption('Incast');
    await field('Sizes').selectOption('By operation');
    await page.getByRole('img', { name: '5 initiators, 1 target' }).waitFor();
    await poll(text).toContain('op_size: 4096');
    await page.getByText('No problems').waitFor();
    await screenshots(page, 'experiment-incast');

    await enter('Followers', '256');
    await field('Kind of traffic').selectOption('Uniform random');
    await field('Targets').selectOption('Exactly these');
    await enter('Targets: ids', '0-63, 128-191');
    const picture = page.getByRole('img', { name: '256 initiators, 128 targets' });
    await picture.waitFor();
    expect(await picture.locator('path').first().getAttribute('d')).toBe('M0 0H64V256H0zM128 0H192V256H128z');
    // Pairs of targets share a connection. The first pattern has one more.
    expect(await stat('Queue pairs')).toBe((2 * (128 * 128 + (128 * 127) / 2 + 1)).toLocaleString('en-US'));
    await screenshots(page, 'experiment-256');
    await button('Remove this pattern').click();
    await poll(text).toBe(config.replace('group_size: 2', 'group_size: 256'));
  });

  test('edits aliases, core ranges and the memory policy', async () => {
    const { page, field, enter, write, text, button } = await openExperiment();
    await write(config);
    await page.getByRole('tab', { name: 'Traffic' }).press('ArrowRight');
    for (const [row, name] of [
      [1, 'gpu "a"'],
      [2, 'gpu.b'],
    ]) {
      await button('Add alias').click();
      await enter(`alias ${row}: Name`, name);
      await poll(text).toContain(`key: ${JSON.stringify(name)} value: ${row - 1}`);
    }
    await screenshots(page, 'experiment-group');
    await page.getByRole('tab', { name: 'Cores and memory' }).click();
    await field('Pinning').selectOption('A range of cores for each follower');
    await button('Add range').click();
    await enter('range 1: One past the last core', '4');
    await poll(text).toContain('follower_id_to_cpu_max { key: 0 value: 4 }');
    await enter('range 1: Follower', '1');
    await field('Memory regions').selectOption('Shared in a domain');
    await enter('Regions a domain', '3');
    await poll(text).toMatch(/follower_id_to_cpu_max { key: 1 value: 4 }[^]*num_mrs_per_pd: 3/);
    expect(text()).not.toContain('key: 0');
    await page.getByText('No problems').waitFor();
    await screenshots(page, 'experiment-resources');
  });

  test('has a control for every field of the schema', async () => {
    const { page, write, field } = await openExperiment();
    const names = new Set<string>();
    const collect = async () => {
      const paths = await page.locator('[data-path]').evaluateAll((all) => all.map((one) => one.dataset.path));
      for (const path of paths)
        names.add(
          JSON.parse(path)
            .filter((step) => !/^\d+$/.test(step))
            .join('.'),
        );
    };
    // Sets what the form shows only when it is set. The config need not be sound for that.
    const sets = ['{ any_subset: 2 }', '{ specific_followers { participant: 0 } }', '{ all: true }'];
    const patterns = [
      ...sets.map((set) => `participants ${set} uniform_random_traffic { initiators ${set} targets ${set} }`),
      ...sets.map((set) => `incast_traffic { sources ${set} }`),
      'collective_traffic {}',
      'pingpong_traffic {} closed_loop_max_outstanding: 1',
      'shaped_traffic {} outstanding_per_qp: 1',
      'bandwidth_traffic {} open_loop_parameters {}',
      `explicit_traffic { flows {} } metrics_collection { enable_tracing: true bypass_tdigest_buffering: true }
       traffic_characteristics { op_ratio { op_size: 1 expected_offered_load_ratio: 1 }
         size_distribution_params_in_bytes { min: 1 max: 1 } }`,
    ];
    await write(`${patterns.map((pattern) => `traffic_patterns { ${pattern} }`).join('\n')}
      follower_alias_to_id { key: "0" } memory_resource_policy { qp_mr_mapping: QP_HAS_DEDICATED_MRS num_mrs_per_pd: 1 }
      memory { followers {} } thread_affinity_param { follower_id_to_cpu_min {} }
      explicit_thread_affinity_param { explicit_thread_affinity_configs {} }`);
    for (const index of patterns.keys()) {
      await field('Pattern').selectOption(String(index));
      await collect();
    }
    for (const name of ['Group', 'Cores and memory']) {
      await page.getByRole('tab', { name }).click();
      await collect();
    }
    const leaves = (fields: SchemaField[]): string[] =>
      fields.flatMap(({ name, type, shape, fields: inner }) =>
        inner && shape !== 'map' && type !== 'Duration' ? leaves(inner).map((leaf) => `${name}.${leaf}`) : [name],
      );
    expect([...names]).toEqual(expect.arrayContaining(leaves(configFields)));
  });

  test('keeps a library and a draft over a restart, and asks before losing either', async () => {
    const first = await openExperiment({ expectedErrors: /WebSocket/ });
    const name = '../<b>Rack</b> 7';
    await first.write(config);
    await first.field('Name').fill(name);
    await first.page.keyboard.press('ControlOrMeta+s');
    await first.page.getByText('Saved', { exact: true }).waitFor();
    await first.write(`${config}# unsaved\n`);
    await first.server.stop();

    const { page, field, button, text, editor } = await openExperiment({ env: { VERBSLAB_HOME: first.server.home } });
    expect(await editor.textContent()).toContain('# unsaved');
    expect(await field('Name').inputValue()).toBe(name);
    await button('Library').click();
    const entry = (shelf: string, words: string) =>
      page.getByRole('region', { name: shelf }).getByText(words, { exact: true });
    await entry('Saved', name).waitFor();
    await screenshots(page, 'experiment-library');
    await entry('Templates', 'Ping-pong latency').click();
    await button('Cancel').click();
    expect(text()).toContain('# unsaved');
    await entry('Templates', 'Ping-pong latency').click();
    await button('Discard').click();
    await poll(() => field('Kind of traffic').inputValue()).toBe('shaped_traffic');

    await field('Name').fill(name);
    await button('Save').click();
    await page.getByText('already has an experiment named').waitFor();
    await page.keyboard.press('Escape');
    await button('Library').click();
    await entry('Saved', name).click();
    await poll(text).toBe(config);
    await button('Library').click();
    await button(`Delete ${name}`).click();
    await button('Delete').click();
    await page.getByText('Nothing yet.').waitFor();
  });

  test('opens a file as Windows saves it, saves one, and refuses a binary one', async () => {
    const { page, field, button, text } = await openExperiment();
    const folder = scratchFolder();
    const open = (name: string, content: Buffer) => {
      writeFileSync(join(folder, name), content);
      return chooseFile(page, join(folder, name), () => button('Open file').click());
    };
    await open('früh.textpb', Buffer.from(`\uFEFF${config.replaceAll('\n', '\r\n')}`, 'utf16le'));
    await poll(text).toBe(config);
    await open('picture.txt', Buffer.from([0x89, 0x50, 0, 0, 0, 0, 1, 2]));
    await page.getByText('picture.txt is a binary file').waitFor();
    await field('Followers').fill('3');
    const saved = await savedFile(page, () => page.keyboard.press('ControlOrMeta+Shift+s'));
    expect(saved.name).toBe('früh.textpb');
    expect(readFileSync(saved.path, 'utf8')).toBe(config.replace('group_size: 2', 'group_size: 3'));
  });

  test("leaves a newer version's files as they are, and says so", async () => {
    const home = scratchFolder();
    const files = [join(home, 'draft.json'), join(home, 'experiments', 'next.json')];
    mkdirSync(join(home, 'experiments'));
    const texts = ['experiment-draft', 'experiment'].map((kind) => `{"format":"verbslab-${kind}","version":2}`);
    for (const [index, file] of files.entries()) writeFileSync(file, texts[index]);
    const { page, button } = await openExperiment({ env: { VERBSLAB_HOME: home } });
    await page.getByText(/will not survive a restart.*newer VerbsLab/).waitFor();
    await button('Library').click();
    await page.getByText(/next.json was written by a newer VerbsLab/).waitFor();
    expect(files.map((file) => readFileSync(file, 'utf8'))).toEqual(texts);
  });
});
