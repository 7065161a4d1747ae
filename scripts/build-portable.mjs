// Builds and checks the portable addon for each architecture named. With --check FILE, only checks that file.
import { resolve } from 'node:path';
import { ARCHITECTURES, refuseUnlessPortable } from './lib/addon-symbols.mjs';
import { buildPortableAddon } from './lib/portable.mjs';
import { REQUIRED_ARCHITECTURE } from './lib/prebuilt.mjs';
import { main, SetupError, say } from './lib/shell.mjs';

await main(async () => {
  const args = process.argv.slice(2);
  const [, file] = args[0] === '--check' && args[1] ? args.splice(0, 2) : [];
  if (args.some((word) => !ARCHITECTURES.includes(word))) {
    throw new SetupError(`Usage: npm run build:portable -- [--check FILE] [${ARCHITECTURES.join('] [')}]`);
  }
  for (const architecture of args.length > 0 ? args : [REQUIRED_ARCHITECTURE]) {
    if (!file) await buildPortableAddon(architecture);
    else refuseUnlessPortable(resolve(process.env.INIT_CWD ?? '.', file), architecture);
  }
  if (file) say(`${file} is portable.`);
});
