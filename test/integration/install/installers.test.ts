// The real electron-builder packs the app around an empty stand-in for Electron's runtime.
import { appendFileSync, cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { devDependencies, main } from '../../../package.json';
import { installDependencies } from '../../../scripts/lib/dependencies.mjs';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import { openWindow } from '../../support/electron.ts';
import { attempt, copyOfSources, expectHoldsWhatHostsNeed, filesIn, succeed } from '../../support/installs.ts';

const tools = createRequire(join(projectRoot, 'installers', 'package.json'));

beforeAll(() => installDependencies('installers'));

function builtCopy(): string {
  const cwd = copyOfSources();
  cpSync(join(projectRoot, 'dist'), join(cwd, 'dist'), { recursive: true });
  rmSync(join(cwd, 'dist', 'agent', 'prebuilt'), { recursive: true, force: true });
  return cwd;
}

const inPrebuilt = (call: string) => ['-e', `import('./scripts/lib/prebuilt.mjs').then((all) => all.${call})`];
// The ordinary addon stands in for the portable one, which takes a minute to build.
const keepAddon = (portable: boolean) =>
  inPrebuilt(`keepPrebuilt('dist/agent/verbslab.node', 'x64', { portable: ${portable} })`);

function packApp(cwd: string) {
  const runtime = scratchFolder();
  mkdirSync(join(runtime, 'resources'));
  writeFileSync(join(runtime, 'electron'), '');
  const settings = [`-c.electronDist=${runtime}`, `-c.electronVersion=${devDependencies.electron}`];
  const env = { NO_UPDATE_NOTIFIER: '1' };
  return attempt(process.execPath, [tools.resolve('electron-builder/cli.js'), '--linux', 'dir', ...settings], {
    cwd,
    env,
  });
}

test('only main is in the asar, and from there it finds the page, the examples, the agent and the addon', async () => {
  const cwd = builtCopy();
  await succeed(process.execPath, keepAddon(true), { cwd });
  const packing = await packApp(cwd);
  expect(packing.status, packing.stdout + packing.stderr).toBe(0);

  const resources = join(scratchFolder(), 'resources');
  renameSync(join(cwd, 'release', 'linux-unpacked', 'resources'), resources);
  rmSync(cwd, { recursive: true });
  expectHoldsWhatHostsNeed(join(resources, 'shipped'));
  // Electron shows an archive to its program as a folder of that name.
  const asar = join(resources, 'app.asar');
  renameSync(asar, `${asar}.packed`);
  tools('@electron/asar').extractAll(`${asar}.packed`, asar);
  expect(filesIn(asar)).toEqual([main, 'package.json']);

  const { call, window } = await openWindow({ mainPath: join(asar, main) });
  expect(window.webContents.mainFrame.url).toMatch(/resources\/shipped\/dist\/renderer\/index\.html$/);
  const [{ name, text }] = (await call('experiments.library', undefined)).examples;
  await call('runs.start', { name, text, target: { kind: 'local' }, tags: [], timeNs: 2e8 });
  await expect.poll(async () => (await call('runs.live', undefined)).run.outcome, { timeout: 30_000 }).toBe('passed');
});

test('electron-builder makes nothing around an addon that is not portable', async () => {
  const cwd = builtCopy();
  await succeed(process.execPath, keepAddon(false), { cwd });
  const { status, stdout } = await packApp(cwd);
  expect([status, stdout]).toEqual([1, expect.stringContaining('A release needs a portable addon')]);
});

test('an addon from other sources is neither released nor left for deployment to find', async () => {
  const cwd = builtCopy();
  await succeed(process.execPath, keepAddon(true), { cwd });
  await succeed(process.execPath, inPrebuilt('removeStalePrebuilts() ?? all.refuseUnlessReleasable()'), { cwd });
  appendFileSync(join(cwd, 'native', 'engine', 'engine.h'), '\n');
  expect((await attempt(process.execPath, inPrebuilt('refuseUnlessReleasable()'), { cwd })).status).toBe(1);
  await succeed(process.execPath, inPrebuilt('removeStalePrebuilts()'), { cwd });
  expect(filesIn(join(cwd, 'dist', 'agent', 'prebuilt'))).toEqual([]);
});

test("the AppImage's launcher turns the sandbox off only where user namespaces are denied", async () => {
  // Any other toolset needs libfuse2, and puts --no-sandbox into the desktop entry.
  expect(readFileSync(join(projectRoot, 'electron-builder.yml'), 'utf8')).toMatch(/^toolsets:\n +appimage: "1\./m);
  const image = scratchFolder();
  const script = (name: string, text: string) => writeFileSync(join(image, name), text, { mode: 0o755 });
  const { generateAppRunScript } = tools('app-builder-lib/out/targets/appimage/appImageUtil');
  script('AppRun', generateAppRunScript({ ExecutableName: 'verbslab-app' }));
  script('verbslab-app', '#!/bin/sh\necho "started: $*"');
  for (const [status, words] of [
    [0, ''],
    [1, '--no-sandbox'],
  ]) {
    script('unshare', `#!/bin/sh\nexit ${status}`);
    expect((await attempt(join(image, 'AppRun'), [], { cwd: image })).stdout).toBe(`started: ${words}\n`);
  }
});
