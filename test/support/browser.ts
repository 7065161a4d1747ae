// The built app, served by the real program, in a real Chromium.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { findProgram } from '../../scripts/lib/shell.mjs';
import { type CliOptions, projectRoot, scratchFolder, startCli } from './cli.ts';

const WAIT_MS = 20_000;
const sizes = [
  { width: 1280, height: 720 },
  { width: 1920, height: 1080 },
] as const;

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Starts `verbslab serve`, and waits for its address. Pass `VERBSLAB_HOME` in `env` to use a data folder again. */
export async function startServer({ env = {}, cwd, args = ['serve'] }: CliOptions & { args?: string[] } = {}) {
  const home = env.VERBSLAB_HOME ?? scratchFolder();
  const program = startCli(args, { cwd, env: { ...env, VERBSLAB_HOME: home } });
  const printed = () => /^http\S+$/m.exec(program.output.stdout)?.[0];
  await expect.poll(() => printed() ?? program.output.stderr, { timeout: WAIT_MS }).toMatch(/^http/);
  const stop = () => {
    program.child.kill('SIGTERM');
    return program.finished;
  };
  onTestFinished(async () => {
    await stop();
  });
  return { ...program, address: printed() as string, home, stop };
}

/** Opens a page. An error on its console, an uncaught one or a breach of its CSP fails the test. */
export async function openPage(address: string, { expectedErrors }: { expectedErrors?: RegExp } = {}) {
  // The shell is Chromium without its windows and menus, and starts on half the processor time.
  const executablePath = findProgram('chromium-headless-shell') ?? findProgram('chromium');
  browser ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const context = await (await browser).newContext({ viewport: sizes[0], colorScheme: 'light' });
  context.setDefaultTimeout(WAIT_MS);
  const page = await context.newPage();
  const errors: string[] = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(String(error.stack)));
  await page.addInitScript(() =>
    addEventListener('securitypolicyviolation', (event) =>
      console.error(`CSP: ${event.violatedDirective} ${event.blockedURI}`),
    ),
  );
  onTestFinished(async () => {
    const unexpected = errors.filter((error) => !expectedErrors?.test(error));
    await context.close();
    expect(unexpected).toEqual([]);
  });
  await page.goto(address);
  return page;
}

/** Serves the app, and opens it at a place such as `results/ID?tab=latency`. */
export async function openApp(place = 'home', options: CliOptions & { expectedErrors?: RegExp } = {}) {
  const server = await startServer(options);
  return { server, page: await openPage(`${server.address}#/${place}`, options) };
}

/** Does something that asks for a file, and answers with this one. */
export async function chooseFile(page: Page, path: string, ask: () => Promise<unknown>) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), ask()]);
  await chooser.setFiles(path);
}

/** Does something that saves a file, and returns the file's name and where it is. */
export async function savedFile(page: Page, save: () => Promise<unknown>) {
  const [download] = await Promise.all([page.waitForEvent('download'), save()]);
  return { name: download.suggestedFilename(), path: await download.path() };
}

/** With SCREENSHOTS=1, saves the page in both themes and at both sizes, under .cache/screenshots. */
export async function screenshots(page: Page, name: string) {
  if (!process.env.SCREENSHOTS) return;
  const folder = join(projectRoot, '.cache', 'screenshots');
  mkdirSync(folder, { recursive: true });
  for (const size of sizes.toReversed()) {
    await page.setViewportSize(size);
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      // Charts are drawn again a few frames after the change.
      await page.waitForTimeout(300);
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${size.width}.png`) });
    }
  }
}
