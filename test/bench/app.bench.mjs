// How long the page is ever kept from answering the user, in Chromium without a GPU.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cacheDir, root } from '../../scripts/lib/shell.mjs';
import { pattern, runArguments } from '../support/experiments.mjs';
import { longestTaskRows as rows } from './lib/page-tasks.mjs';

export const name = 'app';
export const about = "the page's longest task, with many followers and many queue pairs";
export const packages = ['chromium'];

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

// Plain selectors, because Playwright's search by role runs in the page, and would be measured with it.
async function watchRun(page) {
  await page.click('.offers label:has-text("Large")');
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
  const folder = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  const [liveHome, storedHome] = ['live', 'stored'].map((part) => mkdirSync(join(folder, part), { recursive: true }));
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
    rmSync(folder, { recursive: true, force: true });
  }
}
