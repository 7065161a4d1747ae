import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { installElectron } from './lib/app.mjs';
import { build } from './lib/build.mjs';
import { main, root } from './lib/shell.mjs';

await main(async () => {
  const args = process.argv.slice(2);
  await build({ withApp: args.length === 0 || args[0] === 'serve' });
  if (args.length === 0) installElectron();
  const child = spawn(process.execPath, [join(root, 'dist', 'verbslab.cjs'), ...args], {
    // npm moves to the project's root, but the user's paths start where they typed the command.
    cwd: process.env.INIT_CWD ?? process.cwd(),
    stdio: 'inherit',
  });
  // On Windows the console tells the child itself, and a kill would end it before it has saved its run.
  const passOn = (signal) => process.platform !== 'win32' && child.kill(signal);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK']) process.on(signal, () => passOn(signal));
  const [status, signal] = await once(child, 'exit');
  return status ?? 128 + constants.signals[signal];
});
