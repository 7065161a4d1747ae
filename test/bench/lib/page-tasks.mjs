// How long a page is ever kept from answering the user, in Chromium without a GPU.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { findProgram } from '../../../scripts/lib/shell.mjs';
import { limitRow, repeat } from './measure.mjs';

const ROUNDS = 3;
const LIMIT_MS = 100;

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

export async function longestTaskRows(work, where, use) {
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath: findProgram('chromium'), args: ['--disable-gpu'] });
  const samples = await repeat(() => longestTask(browser, where, use), ROUNDS).finally(() => browser.close());
  const limited = (title, field) =>
    limitRow({ work: title, unit: 'ms', samples: samples.map((one) => one[field]), under: LIMIT_MS });
  return [limited(work, 'clockMs'), limited('The same, in processor time', 'processorMs')];
}
