// How long the page is ever kept from answering the user, in Chromium without a GPU.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { cacheDir, findProgram, root } from '../../scripts/lib/shell.mjs';
import { pattern, runArguments } from '../support/experiments.mjs';
import { limitRow, repeat } from './lib/measure.mjs';

export const name = 'app';
export const about = "the page's longest task, with many followers and many queue pairs";
export const packages = ['chromium'];

const ROUNDS = 3;
const LIMIT_MS = 100;
const program = join(root, 'dist', 'verbslab.cjs');

async function bundleWithStandIns() {
  const { build } = await import('esbuild');
  const outfile = join(cacheDir, 'app-with-stand-ins.cjs');
  const path = join(import.meta.dirname, 'lib', 'stand-in-run.mjs');
  await build({
    entryPoints: [join(root, 'src-main', 'shells', 'cli', 'main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    external: ['cpu-features', '*.node'],
    logLevel: 'error',
    plugins: [{ name: 'stand-in', setup: (on) => on.onResolve({ filter: /\/conduct\.ts$/ }, () => ({ path })) }],
  });
  return outfile;
}

/** The longest task of a page's main thread: by the clock, and by the time that it had a core. */
function longestIn(events) {
  const pages = events.filter((event) => event.args?.name === 'CrRendererMain').map(({ pid, tid }) => `${pid}/${tid}`);
  const tasks = events.filter((event) => event.name === 'RunTask' && pages.includes(`${event.pid}/${event.tid}`));
  if (tasks.length === 0) throw new Error('The trace holds no task of the page.');
  const longestMs = (field) => tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000;
  return { clockMs: longestMs('dur'), processorMs: longestMs('tdur') };
}

/** Serves the app, has `use` drive a page, and resolves to the longest task meanwhile. */
async function longestTask(browser, { bundle, home, place }, use) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const env = { ...process.env, VERBSLAB_HOME: home };
  const server = spawn(process.execPath, [bundle, 'serve'], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(server, 'exit');
  try {
    const lines = createInterface(server.stdout);
    const [address] = await once(lines, 'line', { signal: AbortSignal.timeout(30_000) });
    page.setDefaultTimeout(120_000);
    await page.goto(`${address}#/${place}`);
    await page.locator('.panel').first().waitFor();
    await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
    await use(page);
    await page.waitForTimeout(1000);
    return longestIn(JSON.parse(await browser.stopTracing()).traceEvents);
  } finally {
    server.kill('SIGTERM');
    await page.close();
    await exited;
  }
}

// Plain selectors, because Playwright's search by role runs in the page, and would be measured with it.
async function watchRun(page) {
  await page.click('.launch [type=submit]');
  await page.click('.segmented label:has-text("Followers")');
  await page.waitForSelector('.members [aria-rowcount="257"] .rate-bar');
  await page.waitForSelector('.screen > header .badge[data-tone=good]');
}

function readRun(rowCount) {
  return async (page) => {
    await page.click('.run-name a');
    await page.waitForSelector('[aria-label="Sender by receiver"] path');
    await page.waitForTimeout(1000);
    for (const tab of ['patterns', 'followers', 'hosts', 'config', 'queue-pairs']) {
      await page.click(`[role=tab][id$="-${tab}"]`);
      await page.waitForSelector('.tab-body :is(.table, pre)');
    }
    const table = `.table[aria-rowcount="${rowCount + 1}"]`;
    for (const column of [5, 7, 11]) await page.click(`${table} [role=columnheader]:nth-child(${column}) button`);
    await page.hover(table);
    for (let turn = 0; turn < 20; turn++) await page.mouse.wheel(0, 15_000);
  };
}

/** A real run, in which each of 16 followers has 42 flows to each of the others. */
async function recordLargeRun(home) {
  const ids = [...Array(16).keys()];
  const flows = ids.flatMap((initiator) =>
    ids.filter((id) => id !== initiator).map((target) => ({ initiator, target, repeat: 42 })),
  );
  const patterns = [pattern({ explicitTraffic: { flows }, seconds: 5, opsPerSecond: 1000 })];
  const args = [program, ...runArguments(home, { groupSize: ids.length, patterns }), '--local'];
  await promisify(execFile)(process.execPath, args, { env: { ...process.env, VERBSLAB_HOME: home } });
  return flows.length * 42;
}

function keepLargeDraft(home) {
  const trafficPatterns = [pattern({ uniformRandomTraffic: {}, sizeBytes: 65_536, seconds: 640 })];
  const text = JSON.stringify({ groupSize: 256, trafficPatterns });
  writeFileSync(
    join(home, 'draft.json'),
    JSON.stringify({
      format: 'verbslab-experiment-draft',
      version: 1,
      name: 'Large',
      text,
      keptText: text,
      savedAs: null,
    }),
  );
}

export async function run() {
  const { chromium } = await import('playwright-core');
  const folder = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  const [liveHome, storedHome] = ['live', 'stored'].map((part) => mkdirSync(join(folder, part), { recursive: true }));
  const browser = await chromium.launch({ executablePath: findProgram('chromium'), args: ['--disable-gpu'] });
  const rows = async (work, where, use) => {
    const samples = await repeat(() => longestTask(browser, where, use), ROUNDS);
    const limited = (title, field) =>
      limitRow({ work: title, unit: 'ms', samples: samples.map((one) => one[field]), under: LIMIT_MS });
    return [limited(work, 'clockMs'), limited('The same, in processor time', 'processorMs')];
  };
  try {
    keepLargeDraft(liveHome);
    const live = { bundle: await bundleWithStandIns(), home: liveHome, place: 'run' };
    const queuePairs = await recordLargeRun(storedHome);
    const stored = { bundle: program, home: storedHome, place: 'results' };
    return [
      await rows('Live view of 256 followers (made-up events, 640 s of them)', live, watchRun),
      await rows(
        `Finished run of ${queuePairs.toLocaleString('en-US')} queue pairs (real agents)`,
        stored,
        readRun(queuePairs),
      ),
    ].flat();
  } finally {
    await browser.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
