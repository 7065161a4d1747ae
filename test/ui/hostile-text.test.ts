// One campaign and one run whose every name is an attack, followed to each place where that text goes.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'csv-parse/sync';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { connectTo } from '../support/api.ts';
import { openPage, startServer } from '../support/browser.ts';
import { cli } from '../support/cli.ts';
import { filesIn } from '../support/folders.ts';
import { lacksSshd, sshLab } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { configText } from '../unit/experiment/configs.ts';

const MARKUP = '<img id=injected src=x onerror=alert(1)>';
/** It can be a file's name. A shell that read any part of it would make a file named `injected`. */
const NAME = `-rf '";touch injected;$(touch injected)\`touch injected\`* ${MARKUP}`;
const TEXT = `=1+1,${NAME}\n@SUM(1)\r\x1b[2J\x1b]0;title\x07\u202e</title></pre>../../injected`;

/** In text format. */
const quoted = (text: string) =>
  `"${[...Buffer.from(text)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`;

async function expectAsText(page: Page): Promise<void> {
  await page.getByText(MARKUP).filter({ visible: true }).first().waitFor();
  expect(await page.locator('#injected').count()).toBe(0);
}

describe.skipIf(lacks('chromium') || lacksSshd())('hostile text', () => {
  test('stays text in remote shells, the terminal, the app, HTML reports and CSV', async () => {
    const lab = sshLab();
    const host = await lab.addHost('a');
    const [work, remoteDir] = [join(lab.folder, 'work'), join(host.home, NAME)];
    const printed: string[] = [];
    const verbslab = async (...args: string[]) => {
      const { status, stdout, stderr } = await cli(args, { cwd: work, env: lab.env });
      printed.push(stdout, stderr);
      return { status, stdout, stderr };
    };
    const brief = { group: 'group_size: 2', time: 'experiment_time { nanos: 50000000 }' };
    const aliases = [TEXT, '../../injected'].map(
      (key, id) => `follower_alias_to_id { key: ${quoted(key)} value: ${id} }`,
    );
    const script = `printf %s "$1$WORD" | cat - "./$2" | tee "./$2.out"`;
    mkdirSync(work);
    const files = {
      [NAME]: 'sent',
      hosts: 'a followers=2',
      [`${NAME}.textpb`]: configText({
        ...brief,
        top: `description: ${quoted(TEXT)} ${aliases.join(' ')}`,
        pattern: 'metrics_collection { enable_per_second_stats: true }',
      }),
      campaign: `name: ${quoted(TEXT)} description: ${quoted(TEXT)} base { ${configText(brief)} }
        variants { name: ${quoted(TEXT)} field: "batch_size" choices { value: "1" name: ${quoted(`+${TEXT}`)} } }
        configurations { name: ${quoted(TEXT)} env { key: "WORD" value: ${quoted(TEXT)} }
          send { from: ${quoted(NAME)} } fetch: ${quoted(`${NAME}.out`)}
          before { args: [${['sh', '-c', script, 'sh', TEXT, NAME].map(quoted).join(',')}] } }`,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(work, name), text);

    const shared = [`--tag=${TEXT}`, '--threshold=throughput>0Gb/s'];
    const [swept, ran, refused] = await Promise.all([
      verbslab('sweep', 'campaign', ...lab.target('./hosts'), `--remote-dir=${remoteDir}`, ...shared, '--json'),
      verbslab('run', `./${NAME}.textpb`, '--local', `--out=${NAME}.run`, ...shared),
      verbslab('doctor', `--hosts=-oProxyCommand=${TEXT}`),
    ]);
    expect([swept.status, ran.status, refused.status], swept.stderr + ran.stderr).toEqual([0, 0, 2]);
    const campaign = JSON.parse(swept.stdout);
    const run = JSON.parse(readFileSync(join(work, `${NAME}.run`, 'run.json'), 'utf8'));
    expect(run).toMatchObject({ description: TEXT, followers: [{ alias: TEXT }, { alias: '../../injected' }] });

    const fetched = join(lab.env.VERBSLAB_HOME, 'runs', campaign.points[0].runId, 'fetched', 'a', `${NAME}.out`);
    expect(readFileSync(fetched, 'utf8')).toBe(`${TEXT}${TEXT}sent`);
    expect(readdirSync(remoteDir)).toEqual(['verbslab-4242']);
    expect(filesIn(lab.folder).filter((path) => /(^|\/)injected[^/]*$/.test(path))).toEqual([]);
    expect(existsSync(join(lab.folder, '..', 'injected'))).toBe(false);

    await Promise.all(
      [['runs'], ['campaigns'], ['show', campaign.id], ['show', run.id, '--journal']].map((args) => verbslab(...args)),
    );
    expect(printed.join('')).toContain('\\u001b[2J');
    expect(printed.join('').match(/[^\P{Cc}\n]|\u202e/gu)).toBeNull();

    const server = await startServer({ env: lab.env });
    const api = await connectTo(server.address);
    const ofRun = (table: string) => api.download('runs.export', { id: run.id, format: 'csv', table });
    const tables = await Promise.all([
      ...['summary', 'queue-pairs', 'seconds', 'probes'].map(ofRun),
      api.download('campaigns.export', { id: campaign.id, format: 'csv' }),
    ]);
    const cells: string[] = tables.flatMap((table) => parse(table).flat());
    expect(cells.filter((cell) => cell.includes(MARKUP)).length).toBeGreaterThan(4);
    expect(cells.filter((cell) => /^\s*[=+@-]|\p{Cc}/u.test(cell) && !Number.isFinite(Number(cell)))).toEqual([]);

    const page = await openPage(`${server.address}#/results`);
    await expectAsText(page);
    for (const place of [`results/${run.id}`, 'campaigns', `campaigns/${campaign.id}`]) {
      await page.goto('about:blank');
      await page.goto(`${server.address}#/${place}`);
      await expectAsText(page);
    }
    for (const [area, { id }] of Object.entries({ runs: run, campaigns: campaign })) {
      const file = join(work, `${area}.html`);
      writeFileSync(file, await api.download(`${area}.export`, { id, format: 'html' }));
      await page.goto(pathToFileURL(file).href);
      await expectAsText(page);
    }
  });
});
