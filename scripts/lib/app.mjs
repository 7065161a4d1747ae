import { join } from 'node:path';
import { root, SetupError, say } from './shell.mjs';
import { whenChanged } from './stamps.mjs';

const parts = [{ name: 'renderer', inputs: ['src-renderer'], output: 'dist/renderer/index.html' }];

/** Builds the parts of electron.vite.config.ts one by one, so that each is built only when its own sources change. */
export async function buildApp() {
  for (const { name, inputs, output } of parts) {
    const job = { inputs: [...inputs, 'proto', 'package.json', 'electron.vite.config.ts'], outputs: [output] };
    await whenChanged(output, job, async () => {
      say(`Bundling ${output}`);
      const [{ resolveConfig }, { build }] = await Promise.all([import('electron-vite'), import('vite')]);
      const options = { root, configFile: join(root, 'electron.vite.config.ts'), logLevel: 'error' };
      const { config } = await resolveConfig(options, 'build', 'production');
      await build(config[name]).catch((error) => {
        throw new SetupError(`Could not bundle ${output}: ${error.message}`);
      });
    });
  }
}
