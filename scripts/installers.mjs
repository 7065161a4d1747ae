// Builds this system's installers into release/. Arguments go to electron-builder.
import { join } from 'node:path';
import { installDependencies } from './lib/dependencies.mjs';
import { buildRelease } from './lib/release.mjs';
import { main, root, statusOf } from './lib/shell.mjs';

await main(async () => {
  await buildRelease();
  await installDependencies('installers');
  const builder = join(root, 'installers', 'node_modules', 'electron-builder', 'cli.js');
  return statusOf(process.execPath, [builder, '--publish', 'never', ...process.argv.slice(2)]);
});
