// An app that is started from the Dock or a launcher lacks what the user's shell sets: the PATH to kubectl and to
// proxy commands, SSH_AUTH_SOCK, KUBECONFIG. This file must not import `electron`.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';

const DEADLINE_MS = 10_000;
/** They describe the shell that was asked, and not the user's settings. */
const OF_THE_SHELL = /^(_|SHLVL|PWD|OLDPWD|ELECTRON_RUN_AS_NODE|VERBSLAB_ASKING_\w+)$/;

/** What to lay over `env`. Nothing in a terminal, where it is there already. Throws if the shell does not answer. */
export function loginEnvironment(
  env = process.env,
  platform = process.platform,
  deadlineMs = DEADLINE_MS,
): Record<string, string> {
  const { SHELL: shell, TERM } = env;
  if (platform === 'win32' || !shell || (TERM && TERM !== 'dumb' && TERM !== 'linux')) return {};
  // Start-up files may print anything. Passing the words in variables spares quoting them for each kind of shell.
  const mark = randomUUID();
  const asking = {
    ELECTRON_RUN_AS_NODE: '1',
    VERBSLAB_ASKING_NODE: process.execPath,
    VERBSLAB_ASKING_FOR: `'${mark}' + JSON.stringify({ ...process.env, VERBSLAB_ASKING_FOR: '' }) + '${mark}'`,
  };
  // csh takes -l only by itself.
  const flags = basename(shell).endsWith('csh') ? ['-ic'] : ['-i', '-l', '-c'];
  const { stdout, error } = spawnSync(shell, [...flags, '"$VERBSLAB_ASKING_NODE" -p "$VERBSLAB_ASKING_FOR"'], {
    env: { ...env, ...asking },
    stdio: ['ignore', 'pipe', 'ignore'],
    encoding: 'utf8',
    timeout: deadlineMs,
    // An interactive shell ignores SIGTERM.
    killSignal: 'SIGKILL',
  });
  // An answer counts even after the deadline, which passes when a daemon that the shell started keeps its output open.
  const [, answer, after] = stdout?.split(mark) ?? [];
  if (answer === undefined || after === undefined)
    throw new Error(`${shell} did not give its environment${error ? ` (${error.message})` : ''}`);
  const entries = Object.entries(JSON.parse(answer) as Record<string, string>);
  // A setting of ours that the launcher gave was meant for this start.
  return Object.fromEntries(
    entries.filter(([name]) => !OF_THE_SHELL.test(name) && !(name.startsWith('VERBSLAB_') && name in env)),
  );
}
