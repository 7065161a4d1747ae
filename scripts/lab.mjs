// Runs one shell command as root in a throwaway guest that has the Soft-RoCE device rxe0.
import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bootSingleGuest, newSharedFolder } from '../test/lab/harness/guest.mjs';
import { labObstacle, labPackages } from '../test/lab/harness/image.mjs';
import { cacheDir, main, SetupError, say } from './lib/shell.mjs';
import { installSystemPackages } from './lib/system-packages.mjs';

const usage = `Usage: node scripts/lab.mjs 'COMMAND'
The guest sees this machine's files and throws its writes away, except those under $LAB_OUT.`;

await main(async () => {
  const [command, ...extra] = process.argv.slice(2);
  if (!command || command.startsWith('-') || extra.length > 0) throw new SetupError(usage);
  await installSystemPackages(labPackages);
  const obstacle = labObstacle();
  if (obstacle) throw new SetupError(`Cannot start, because ${obstacle}`);
  // Leaving through exit() removes the shared folder.
  process.on('SIGINT', () => process.exit(130));

  const guest = await bootSingleGuest(newSharedFolder());
  const out = join(guest.folder, 'out');
  mkdirSync(out);
  try {
    const onOutput = (stream, text) => process[stream].write(text);
    const options = { cwd: process.cwd(), env: { LAB_OUT: out }, deadlineMs: 3_600_000, onOutput };
    return (await guest.run(command, options)).status;
  } finally {
    await guest.stop();
    if (readdirSync(out).length > 0) {
      cpSync(out, join(cacheDir, 'lab-out'), { recursive: true });
      say(`What was written under $LAB_OUT is in ${join(cacheDir, 'lab-out')}`);
    }
  }
});
