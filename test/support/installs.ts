// Installs of VerbsLab outside the checkout, and what each must be able to do.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { projectRoot, scratchFolder } from './cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from './experiments.mjs';
import { sshLab } from './sshd.ts';

const NOT_SOURCES = /^(\.git|\.cache|dist|release|test|proto\/generated|(installers\/)?node_modules)$/;

/** Runs a program as from a user's shell, where no npm script has left its settings. */
export async function attempt(program: string, args: string[], { cwd = scratchFolder(), env = {} } = {}) {
  const plain = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_)|npm_config_(local_)?prefix$|INIT_CWD$|NODE_ENV$|VITEST)/.test(name),
  );
  const options = { cwd, env: { ...Object.fromEntries(plain), ...env }, timeout: 1_500_000 };
  const { code = 0, stdout, stderr } = await promisify(execFile)(program, args, options).catch((failure) => failure);
  return { status: code, stdout, stderr };
}

export async function succeed(...call: Parameters<typeof attempt>) {
  const ending = await attempt(...call);
  expect(ending.status, ending.stdout + ending.stderr).toBe(0);
  return ending;
}

export function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(folder, path)).isFile())
    .sort();
}

/** The project as a fresh clone has it, less its tests. */
export function copyOfSources(): string {
  const folder = join(scratchFolder(), 'a clone');
  cpSync(projectRoot, folder, { recursive: true, filter: (from) => !NOT_SOURCES.test(relative(projectRoot, from)) });
  return folder;
}

/** Resolves to the address of a new repository that holds the sources. */
export async function gitUrl(): Promise<string> {
  const repository = join(scratchFolder(), 'verbslab.git');
  const git = ['--git-dir', repository, '--work-tree', '.', '-c', 'user.name=test', '-c', 'user.email=test@invalid'];
  const cwd = copyOfSources();
  await succeed('git', ['init', '-q', '--bare', repository]);
  await succeed('git', [...git, 'add', '.'], { cwd });
  await succeed('git', [...git, 'commit', '-qm', 'Sources', '--no-gpg-sign', '--no-verify'], { cwd });
  return `git+file://${repository}`;
}

/** Installs into a new project, or with `global` under a new prefix. */
export async function install(what: string, { global = false, env = {} } = {}) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{}');
  const flags = ['--prefer-offline', '--no-audit', '--no-fund', ...(global ? ['--global', '--prefix', cwd] : [])];
  await succeed('npm', ['install', ...flags, what], { cwd, env });
  return global
    ? { program: join(cwd, 'bin', 'verbslab'), folder: join(cwd, 'lib', 'node_modules', 'verbslab') }
    : { program: join(cwd, 'node_modules', '.bin', 'verbslab'), folder: join(cwd, 'node_modules', 'verbslab') };
}

/** Resolves to the tarball. */
export async function pack(cwd: string, ...flags: string[]): Promise<string> {
  const into = scratchFolder();
  await succeed('npm', ['pack', '--pack-destination', into, ...flags], { cwd });
  return join(into, readdirSync(into)[0]);
}

/** `folder` is an npm package, or what an installer keeps beside its asar. */
export function expectHoldsWhatHostsNeed(folder: string): void {
  const files = filesIn(folder);
  const all = (path: string) => filesIn(join(projectRoot, path)).map((name) => `${path}/${name}`);
  const needed = [
    ...['native', 'examples', 'dist/agent/include'].flatMap(all),
    // An installer has no command line, and its main is in the asar.
    ...all('dist').filter((path) => path.endsWith('.cjs') && !/^dist\/(verbslab|electron)/.test(path)),
    `dist/agent/prebuilt/linux-${process.arch}/verbslab.node`,
    'dist/renderer/index.html',
    'LICENSE',
  ];
  expect(needed.filter((path) => !files.includes(path))).toEqual([]);
  expect(files.filter((path) => /(^|\/)\.|^test\/|node_modules|\.tsx?$|agent\/verbslab\.node/.test(path))).toEqual([]);
  const notices = readFileSync(join(folder, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const library of ['ssh2', '@grpc/grpc-js', 'echarts', 'react-dom', 'node-addon-api']) {
    expect(notices).toMatch(new RegExp(`^${library} \\d.*\\n\\n\\S`, 'm'));
  }
}

export async function expectRuns(program: string, target: string[], env = {}): Promise<void> {
  const scratch = scratchFolder();
  const experiment = { patterns: [pattern({ ...oneFlow, seconds: 0.2, opsPerSecond: 1000 })] };
  await succeed(program, [...runArguments(scratch, experiment), ...target], {
    env: { VERBSLAB_HOME: scratchFolder(), ...env },
  });
  expect(savedRun(scratch).record.cluster.operations).toBeGreaterThan(0);
}

export async function expectRunsBw(program: string): Promise<void> {
  const env = { VERBSLAB_HOME: scratchFolder() };
  const { stdout } = await succeed(program, ['bw', '--local', '-s', '4K', '-n', '500', '--json'], { env });
  expect(JSON.parse(stdout).cluster).toMatchObject({ operations: 500, bytes: 500 * 4096 });
}

export async function expectFindsExamples(program: string): Promise<void> {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'own.textpb'), 'base_file: "examples/bandwidth.textpb" trials: 2');
  await succeed(program, ['sweep', 'own.textpb', '--dry-run'], { cwd, env: { VERBSLAB_HOME: scratchFolder() } });
}

export async function expectRunsOverSsh(program: string, hostOptions = {}): Promise<void> {
  const lab = sshLab();
  await lab.addHost('a', { env: { CXX: 'no-compiler' }, ...hostOptions });
  await expectRuns(program, lab.target('a followers=2'), lab.env);
}

/** Resolves to what it said on standard error. */
export async function expectServes(program: string, args: string[]): Promise<string> {
  const child = spawn(program, args, { cwd: scratchFolder(), env: { ...process.env, VERBSLAB_HOME: scratchFolder() } });
  onTestFinished(() => void child.kill('SIGKILL'));
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  const closed = once(child, 'close');
  const [printed] = await Promise.race([once(child.stdout, 'data'), closed]);
  const address = String(printed).trim();
  expect(address, said).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(address)).text()) ?? [];
  const answer = await fetch(new URL(script, address));
  expect([answer.status, await answer.text()]).toEqual([200, expect.stringContaining('VerbsLab')]);
  child.kill('SIGINT');
  expect(await closed).toEqual([0, null]);
  return said;
}
