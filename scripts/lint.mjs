import { staticChecks } from './lib/checks.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { generateSchema } from './lib/schema.mjs';
import { main, SetupError } from './lib/shell.mjs';

await main(async () => {
  await installDependencies();
  await generateSchema();
  const failed = await staticChecks({ write: process.argv.includes('--write') });
  if (failed.length > 0) throw new SetupError(`Failed: ${failed.join(', ')}`);
});
