import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './cli.ts';

/** An environment in which Node says that it runs on macOS, and loads no addon. */
export function asOnMacOs() {
  const path = join(scratchFolder(), 'macos.cjs');
  const script = `Object.defineProperty(process, 'platform', { value: 'darwin' });
process.dlopen = (_module, file) => { throw new Error(file + ' is not for macOS'); };`;
  writeFileSync(path, script);
  return { NODE_OPTIONS: `--require ${path}` };
}
