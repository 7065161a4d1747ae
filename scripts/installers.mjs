// Builds this system's installers into release/. Arguments go to electron-builder.
import { join } from 'node:path';
import { installDependencies } from './lib/dependencies.mjs';
import { buildRelease } from './lib/release.mjs';
import { main, root, statusOf } from './lib/shell.mjs';

await main(async () => {
  await buildRelease();
  await installDependencies('installers');
  const builder = join(root, 'installers', 'node_modules', 'electron-builder', 'cli.js');
  // Apple silicon runs nothing that is wholly unsigned, so with no certificate the signature is an ad hoc one.
  const isAdHoc = process.platform === 'darwin' && !process.env.CSC_LINK && !process.env.CSC_NAME;
  const signing = isAdHoc ? ['-c.mac.identity=-'] : [];
  return statusOf(process.execPath, [builder, '--publish', 'never', ...signing, ...process.argv.slice(2)]);
});
