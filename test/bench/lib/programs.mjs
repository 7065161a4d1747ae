// Runs our program and its peers, on this machine or in a guest.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root, SetupError } from '../../../scripts/lib/shell.mjs';
import { quote } from '../../lab/harness/guest.mjs';
import { runArguments, savedRun } from '../../support/experiments.mjs';

/** Runs shell commands here, as a lab guest's `output` does there. */
export const thisMachine = {
  folder: tmpdir(),
  output: (command, { env, deadlineMs = 300_000 } = {}) =>
    new Promise((resolve, reject) => {
      const options = { env: { ...process.env, ...env }, timeout: deadlineMs };
      execFile('bash', ['-ec', command], options, (error, stdout, stderr) =>
        error ? reject(new SetupError(`Failed: ${command}\n${stdout}${stderr}`)) : resolve(stdout),
      );
    }),
};

/**
 * Runs an experiment, or a command's words, with `--local`. It must pass. Resolves to `savedRun`'s answer and
 * `wallSeconds`.
 */
export async function runLocally(experiment, { device = 'tcp', env, under = '', machine = thisMachine } = {}) {
  const folder = mkdtempSync(join(machine.folder, 'verbslab-bench-'));
  const program = [process.execPath, join(root, 'dist', 'verbslab.cjs')];
  const command = Array.isArray(experiment)
    ? [...experiment, '--out', join(folder, 'run')]
    : runArguments(folder, experiment);
  const words = [...program, ...command, '--local', '--device', device];
  try {
    const started = performance.now();
    await machine.output(`exec ${under} ${words.map(quote).join(' ')}`, {
      env: { VERBSLAB_HOME: join(folder, 'home'), ...env },
    });
    return { wallSeconds: (performance.now() - started) / 1000, ...savedRun(folder) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Starts a server that serves once on a port, then its client. Resolves to all that the client printed. */
export function serverAndClient({ server, client, port, env, machine = thisMachine }) {
  const script = `
    timeout 120 ${server} >/dev/null &
    trap 'kill $! 2>/dev/null || true' EXIT
    until [ -n "$(ss -Hltn sport = ${port})" ]; do kill -0 $!; sleep 0.05; done
    timeout 120 ${client} 2>&1
    wait $!`;
  return machine.output(script, { env });
}

/** Runs one of perftest's programs against itself. Resolves to its output and the numbers of its result line. */
export async function perftest(command, options) {
  const port = 18_600 + (process.pid % 1000);
  const server = `${command} -F -p ${port}`;
  const output = await serverAndClient({ server, client: `${server} 127.0.0.1`, port, ...options });
  const line = /#bytes.*\n([\d.\s]+)/.exec(output)?.[1];
  if (!line) throw new SetupError(`No result from ${command}:\n${output}`);
  return { output, columns: line.trim().split(/\s+/).map(Number) };
}

/** From a bandwidth test's columns. Its message rate is in plain millions, whereas its "MB" are MiB. */
export const perftestOpsPerSecond = (columns) => columns[4] * 1e6;
