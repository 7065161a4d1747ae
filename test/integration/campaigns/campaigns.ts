import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { cli, startCli } from '../../support/cli.ts';
import { folderWith } from '../../unit/campaigns/files.ts';
import { configText } from '../../unit/experiment/configs.ts';

const shortConfig = configText({ group: 'group_size: 2', time: 'experiment_time { nanos: 50000000 }' });

export const sh = (script: string, more = '') => `{ args: ["sh", "-c", ${JSON.stringify(script)}] ${more} }`;
export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
export const linesOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : []);
export const until = (holds: () => boolean) => vi.waitUntil(holds, { timeout: 45_000, interval: 25 });

/** A folder with these files and base.textpb, in which the program runs. Its local commands can write to $TRACE. */
export function workplace(files: Record<string, string>, moreEnv: Record<string, string> = {}) {
  const folder = folderWith({ 'base.textpb': shortConfig, ...files });
  const env = { VERBSLAB_HOME: join(folder, 'data'), TRACE: join(folder, 'trace'), ...moreEnv };
  const options = { cwd: folder, env };
  return {
    folder,
    home: env.VERBSLAB_HOME,
    trace: () => linesOf(env.TRACE),
    run: (...args: string[]) => cli(args, options),
    start: (...args: string[]) => startCli(args, options),
    record: (id: string) => readJson(env.VERBSLAB_HOME, 'campaigns', id, 'campaign.json'),
    runFile: (id: string, ...path: string[]) => join(env.VERBSLAB_HOME, 'runs', id, ...path),
  };
}
