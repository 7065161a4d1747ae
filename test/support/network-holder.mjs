import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';

/** The network namespace that a command such as `unshare -rn` makes. It lasts until `release`, or this process's end. */
export async function holdNetwork([program, ...args]) {
  const holder = spawn(program, [...args, 'sh', '-c', 'echo; exec cat']);
  await once(holder.stdout, 'data');
  const enter = ['nsenter', '-t', String(holder.pid), '-U', '-n', '--preserve-credentials'];
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const run = (script) => execFileSync(enter[0], [...enter.slice(1), 'sh', '-ec', script], { env });
  return { pid: holder.pid, enter, run, release: () => void holder.kill() };
}
