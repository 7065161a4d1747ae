// Long runs and the terminal that started them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cliPath, scratchFolder, startCli } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';

const SOON = { timeout: 60_000 };

function lightRun(seconds: number) {
  const folder = scratchFolder();
  const args = [
    ...runArguments(folder, { patterns: [pattern({ ...oneFlow, seconds, opsPerSecond: 100 })] }),
    '--local',
  ];
  const series = join(folder, 'run', 'series.ndjson');
  const measuring = () => expect.poll(() => existsSync(series) && readFileSync(series, 'utf8'), SOON).toMatch(/stage/);
  const ended = () => expect.poll(() => savedRun(folder).record.outcome, SOON);
  return { folder, args, measuring, ended };
}

/** `$RUN` in the command is a run of 3 s. */
async function inTerminal(command: string) {
  const run = lightRun(3);
  const RUN = [process.execPath, cliPath, ...run.args].join(' ');
  const env = { ...process.env, SHELL: '/bin/sh', TERM: 'xterm', VERBSLAB_HOME: scratchFolder(), RUN };
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { env, cwd: run.folder });
  onTestFinished(() => void terminal.kill('SIGKILL'));
  let screen = '';
  terminal.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  await run.measuring();
  return { ...run, terminal, screen: () => screen };
}

test.for([
  ['exec nohup $RUN', 'passed'],
  ['exec $RUN', 'interrupted'],
])('when the terminal closes, `%s` has %s', async ([command, outcome]) => {
  const { terminal, ended } = await inTerminal(command);
  terminal.kill('SIGKILL');
  await ended().toBe(outcome);
});

test('SIGHUP still stops a run that a program drives through pipes', async () => {
  const { args, measuring } = lightRun(60);
  const { child, finished } = startCli(args, { under: ['setsid'] });
  await measuring();
  child.kill('SIGHUP');
  expect((await finished).status).toBe(130);
});

test('a run goes on to its end behind Ctrl-S, and Ctrl-Q then shows it', async () => {
  const { terminal, ended, screen } = await inTerminal('exec $RUN');
  terminal.stdin.write('\x13');
  await ended().toBe('passed');
  expect(screen()).not.toContain('Throughput');
  terminal.stdin.write('\x11');
  expect(await once(terminal, 'close')).toEqual([0, null]);
  expect(screen()).toContain('Throughput');
});
