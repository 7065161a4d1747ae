import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { oneFlow, pattern, runArguments } from '../support/experiments.mjs';
import { copyOfInstall } from './hosts/running.ts';

test('a run leaves a code cache, which the next run accepts, and replaces if it is damaged', async () => {
  const dist = join(copyOfInstall(), 'dist');
  const run = () => {
    const scratch = scratchFolder();
    const args = runArguments(scratch, { patterns: [pattern({ ...oneFlow, seconds: 0.1, opsPerSecond: 1000 })] });
    const env = { ...process.env, VERBSLAB_HOME: scratch };
    return promisify(execFile)(process.execPath, [join(dist, 'verbslab.cjs'), ...args, '--local'], { env });
  };
  await run();
  const [leaders, agents] = [dist, join(dist, 'agent')].map((folder) =>
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(`${process.versions.v8}.cache`)),
    ),
  );
  const accepted = statSync(agents).ino;
  const damaged = readFileSync(leaders).fill(0xff, 5000, 50_000);
  writeFileSync(leaders, damaged);

  await run();
  expect(statSync(agents).ino).toBe(accepted);
  expect(readFileSync(leaders).equals(damaged)).toBe(false);
});
