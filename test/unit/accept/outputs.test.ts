import { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { acceptanceTests } from '../../../src-main/findings/acceptance-tests.ts';
import { acceptanceReport } from '../../../src-main/reports/acceptance/acceptance-report.ts';
import { acceptanceCsv } from '../../../src-main/reports/acceptance/acceptance-table.ts';
import { acceptanceLines } from '../../../src-main/shells/cli/views/acceptance-view.ts';
import { gridOf } from '../../../src-shared/presentation/acceptance/grid.ts';
import { madeUpAcceptance } from '../../support/made-up-acceptance.ts';

const shown = (acceptance) =>
  acceptanceLines({ acceptance, folder: '/data' }, null, (_, text) => text, Infinity).join('\n');
const csvOf = async (acceptance) =>
  parse(await textOf(Readable.from(acceptanceCsv(acceptance, null))), { columns: true }) as Record<string, string>[];

function mixed() {
  const { acceptance, fail, lose } = madeUpAcceptance(4, 2);
  fail(1, 1);
  lose(3);
  acceptance.skipped = ['collective'];
  for (const { checks } of acceptance.hosts.flatMap(({ adapters }) => adapters)) checks.collective.status = 'skipped';
  acceptance.findings.push({
    subject: { group: 'rack1', rail: 0 },
    code: 'uplinks-slow',
    status: 'fail',
    check: 'fabric',
    message: 'The uplinks are slow.',
    remedy: null,
    evidence: [],
  });
  return acceptance;
}

test('the terminal gives each failure with its evidence, what was not tested, and then the verdict', () => {
  const text = shown(mixed());
  expect(text).toMatch(/No spec was given, so hosts were held to the majority/);
  expect(text).toMatch(/gpu002: mlx5_1 is slow.*\n +Expected +at least 353 Gb\/s\n +Measured +201 Gb\/s\n +Control/);
  expect(text).toMatch(/Not tested\n- Collective: left out.*\n- Every check, on gpu004: The connection was refused/);
  expect(text).toMatch(/\nNot accepted\. 2 of 4 hosts passed.*\nSheet .*\nRetest +verbslab accept --retest \S+$/);
  expect(shown(madeUpAcceptance(2, 1).acceptance)).not.toContain('Retest');
});

test('the CSV has a row for each adapter and check, and rows for a lost host and for the fabric', async () => {
  const rows = await csvOf(mixed());
  expect(rows).toHaveLength((3 * 2 + 1) * 9 + 1);
  expect(rows.filter(({ status }) => status === 'fail')).toMatchObject([
    { host: 'gpu002', adapter: 'mlx5_1', check: 'bandwidth', send_gbps: '201', counters: 'port.symbol_error +12' },
    { host: '', group: 'rack1', rail: '0', check: 'fabric' },
  ]);
  expect(rows.filter(({ finding }) => finding)).toHaveLength(2);
  const ofLost = rows.filter(({ host }) => host === 'gpu004');
  expect(new Set(ofLost.map(({ status, send_gbps }) => status + send_gbps))).toEqual(new Set(['untested', 'skipped']));
});

test('JUnit fails for a host that is only untested, so that no build is green for it', () => {
  const failing = (acceptance) =>
    acceptanceTests(acceptance).flatMap(({ status, subject, title }) =>
      status === 'fail' ? `${subject} ${title}` : [],
    );
  const { acceptance, lose } = madeUpAcceptance(2, 1);
  expect(failing(acceptance)).toEqual([]);
  lose(0);
  expect(failing(acceptance)).toEqual([' is accepted']);
  expect(failing(mixed())).toEqual([' is accepted', 'rack1, rail 0 uplinks-slow', 'gpu002 host', 'gpu002 bandwidth']);
});

test('the sheet has its summary and signatures first, and then a page for the fabric and each failing host', () => {
  const page = acceptanceReport(mixed(), null);
  const headings = [...page.matchAll(/<h2>([^<]*)/g)].map(([, text]) => text.trim());
  expect(headings.slice(0, 4)).toEqual(['Not accepted', 'What failed', 'What was not tested', 'Signatures']);
  expect(headings.filter((text) => text.endsWith(':'))).toEqual(['The fabric:', 'gpu002 in rack1:']);
  for (const evidence of [
    'at least 353',
    'Its partners reach',
    'port.symbol_error +12',
    'a088:c203:0001:0001',
    '<span>bw</span>',
  ])
    expect(page.slice(page.indexOf('id="host-1"'))).toContain(evidence);
});

test("a host's words stay text", async () => {
  const { acceptance, fail } = madeUpAcceptance(1, 1);
  const text = '=cmd()<img src=x>"\u001b[2J';
  Object.assign(acceptance.hosts[0], { host: text, group: text });
  fail(0, 0, { message: text, command: text, expected: text });
  expect(acceptanceReport({ ...acceptance, name: text, specName: text }, null)).not.toContain('<img');
  expect(shown(acceptance)).not.toContain('\u001b');
  expect((await csvOf(acceptance))[2].finding).toMatch(/^'=/);
});

test('where 512 hosts fail alike, the summaries stay short and each host still has its page', () => {
  const { acceptance, fail } = madeUpAcceptance(512, 8);
  for (let index = 0; index < 4096; index++) fail(index >> 3, index & 7);
  expect(shown(acceptance).split('\n').length).toBeLessThan(40);
  const page = acceptanceReport(acceptance, null);
  expect(page.indexOf('Signatures')).toBeLessThan(12_000);
  expect(page).toContain('4,096 of this kind');
  expect([page.split('id="host-').length, page.split('class="notice finding').length]).toEqual([513, 513]);
});

test("the grid's columns are rails, whatever the adapters are called", () => {
  const { acceptance } = madeUpAcceptance(2, 3);
  acceptance.hosts[1].adapters.shift();
  acceptance.hosts[1].adapters.push({ ...acceptance.hosts[0].adapters[0], device: 'odd', rail: undefined });
  const { columns, rows } = gridOf(acceptance);
  expect(columns).toEqual(['Rail 0', 'Rail 1', 'Rail 2', 'Adapter 4']);
  expect(rows[1].adapters.map((cell) => cell?.device)).toEqual([undefined, 'mlx5_1', 'mlx5_2', 'odd']);
});
