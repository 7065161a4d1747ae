// Starts the window from plain Node. This file must not import `electron`, which would begin a download.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../../storage/paths.ts';

// A failure sooner than this is a failure to start, and the app is served instead.
const STARTING_MS = 15_000;
const KEPT_OUTPUT_CHARS = 8000;

/** A second start with this flag has the open window save its run and quit. */
export const QUIT_FLAG = '--quit';

/** Electron's program, or why a window cannot be opened here. */
export function findRuntime(): { program: string } | { whyNot: string } {
  const { DISPLAY, WAYLAND_DISPLAY, ELECTRON_OVERRIDE_DIST_PATH } = process.env;
  const isCheckout = existsSync(shippedPath('electron.vite.config.ts'));
  if (!isCheckout && !ELECTRON_OVERRIDE_DIST_PATH) {
    return { whyNot: 'The npm package comes without Electron, which the installers have' };
  }
  if (process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY) return { whyNot: 'There is no display' };
  const folder = shippedPath('node_modules', 'electron');
  const pathFile = join(folder, 'path.txt');
  const name = existsSync(pathFile) ? readFileSync(pathFile, 'utf8') : 'electron';
  const program = join(ELECTRON_OVERRIDE_DIST_PATH || join(folder, 'dist'), name);
  if (existsSync(program)) return { program };
  return { whyNot: `Electron's runtime is not installed (run \`npx install-electron\` in ${shippedPath()})` };
}

function explain(output: string, ending: string): string {
  if (/as root without --no-sandbox/.test(output)) return "Electron's sandbox does not run as root";
  if (/SUID sandbox|No usable sandbox/.test(output)) {
    return "This system denies Electron its sandbox (it needs an AppArmor profile, or a chrome-sandbox that is root's and has mode 4755)";
  }
  return `Electron could not start (${output.trim().split('\n').at(-1) || ending})`;
}

/** Resolves when the window has closed, or with the reason why it could not open. */
export async function runWindow(
  interrupted: AbortSignal,
  platform = process.platform,
): Promise<{ whyNot: string } | { failure: string | null }> {
  const runtime = findRuntime();
  if ('whyNot' in runtime) return runtime;
  const startedMs = performance.now();
  // Terminals inside Electron editors set this, and it would turn the window into plain Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, ELECTRON_NO_ATTACH_CONSOLE: '1' };
  // On Windows, the console's Ctrl-C and a kill each end Electron at once. So it has no console, and is asked to quit.
  const isWindows = platform === 'win32';
  const child = spawn(runtime.program, [shippedPath()], {
    env,
    detached: isWindows,
    stdio: ['ignore', 'inherit', 'pipe'],
  });
  interrupted.addEventListener('abort', () => {
    if (isWindows)
      spawn(runtime.program, [shippedPath(), QUIT_FLAG], { env, stdio: 'ignore' }).on('error', () => child.kill());
    else child.kill();
  });
  let output = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    output = (output + text).slice(-KEPT_OUTPUT_CHARS);
  });
  const ending = await new Promise<string | null>((resolve) => {
    child.on('error', ({ message }) => resolve(message));
    child.on('close', (status, signal) => resolve(status === 0 ? null : (signal ?? `status ${status}`)));
  });
  if (ending === null || interrupted.aborted) return { failure: null };
  if (performance.now() - startedMs < STARTING_MS) return { whyNot: explain(output, ending) };
  return { failure: `${output}The window ended with ${ending}.` };
}
