import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { librariesListOf, noteLibraries } from './notices.mjs';
import { cacheDir, root, SetupError, say, succeeds } from './shell.mjs';
import { whenChanged } from './stamps.mjs';

const DOWNLOAD_MINUTES = 2;
const DAY_MS = 86_400_000;

const parts = [
  { name: 'main', inputs: ['src-main'], output: 'dist/electron/main.cjs' },
  { name: 'preload', inputs: ['src-preload'], output: 'dist/preload/preload.cjs' },
  { name: 'renderer', inputs: ['src-renderer'], output: 'dist/renderer/index.html' },
];

/** Builds the parts of electron.vite.config.ts one by one, so that each is built only when its own sources change. */
export async function buildApp() {
  for (const { name, inputs, output } of parts) {
    const job = {
      inputs: [...inputs, 'src-shared', 'package.json', 'electron.vite.config.ts'],
      outputs: [output, librariesListOf(output)],
    };
    await whenChanged(output, job, async () => {
      say(`Bundling ${output}`);
      const [{ resolveConfig }, { build }] = await Promise.all([import('electron-vite'), import('vite')]);
      const options = { root, configFile: join(root, 'electron.vite.config.ts'), logLevel: 'error' };
      const { config } = await resolveConfig(options, 'build', 'production');
      const built = await build(config[name]).catch((error) => {
        throw new SetupError(`Could not bundle ${output}: ${error.message}`);
      });
      const chunks = [built].flat().flatMap((result) => result.output);
      noteLibraries(
        output,
        chunks.flatMap(({ moduleIds = [] }) => moduleIds),
      );
    });
  }
}

/** Fetches Electron's runtime if there is a display to use it on. Where that fails, it is tried once a day. */
export function installElectron() {
  const { DISPLAY, WAYLAND_DISPLAY, ELECTRON_OVERRIDE_DIST_PATH, ELECTRON_SKIP_BINARY_DOWNLOAD } = process.env;
  if (process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY) return;
  if (ELECTRON_OVERRIDE_DIST_PATH || ELECTRON_SKIP_BINARY_DOWNLOAD) return;
  const folder = join(root, 'node_modules', 'electron');
  const failure = join(cacheDir, 'electron-download-failed');
  if (existsSync(join(folder, 'path.txt'))) return;
  if (existsSync(failure) && Date.now() - statSync(failure).mtimeMs < DAY_MS) return;
  say(`Fetching Electron's runtime, for ${DOWNLOAD_MINUTES} minutes at most. \`npm start -- serve\` does without it.`);
  const options = { timeout: DOWNLOAD_MINUTES * 60_000, killSignal: 'SIGKILL' };
  if (!succeeds(process.execPath, [join(folder, 'install.js')], options)) writeFileSync(failure, '');
}
