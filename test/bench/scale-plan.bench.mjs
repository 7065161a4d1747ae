import { join } from 'node:path';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { quote } from '../lab/harness/guest.mjs';
import { pattern, runArguments } from '../support/experiments.mjs';
import { thisMachine } from './lib/programs.mjs';
import { megabytes, rowsAbout, watched } from './lib/usage.mjs';

export const name = 'scale-plan';
export const about =
  '`verbslab plan` on all-to-all traffic, from the command to the last byte of its JSON, and the leader’s plan of a shape';

/** Resolves to what `filter` made of the program's output, with the time and memory that it took. */
async function plan(groupSize, filter) {
  const uniformRandomTraffic = { initiators: { all: true }, targets: { all: true }, qpsPerFlow: 1 };
  const { result, leader } = await watched(async (env, folder) => {
    const [, config] = runArguments(folder, { groupSize, patterns: [pattern({ uniformRandomTraffic })] });
    const words = [process.execPath, join(root, 'dist', 'verbslab.cjs'), 'plan', config];
    const startedMs = performance.now();
    const output = await thisMachine.output(`${words.map(quote).join(' ')} 2>&1 | ${filter}`, { env });
    return { output, seconds: (performance.now() - startedMs) / 1000 };
  });
  return { ...result, leader };
}

/** With the choice of ports, the checks, and every follower's plan encoded. The memory includes the inventories. */
async function shapeRows(hosts) {
  const { build } = await import('esbuild');
  const { result } = await watched(async (_env, folder) => {
    const outfile = join(folder, 'plan-shape.cjs');
    await build({
      entryPoints: [join(import.meta.dirname, 'lib', 'plan-shape.ts')],
      outfile,
      bundle: true,
      platform: 'node',
    });
    return JSON.parse(await thisMachine.output([process.execPath, outfile, String(hosts)].map(quote).join(' ')));
  });
  if (result.queuePairs !== hosts * 8 * (hosts - 1) || result.problems.length > 0)
    throw new SetupError(`The plan is wrong: ${JSON.stringify(result)}`);
  const row = rowsAbout(`all-to-all within rails on ${hosts} × 8`, true);
  return [row('time', 's', result.seconds, 10), row('peak memory', 'MB', result.megabytes, 1000)];
}

export async function run() {
  const rows = await shapeRows(512);
  for (const groupSize of [26, 256]) {
    const { output, seconds, leader } = await plan(groupSize, 'grep -c \'"isInitiator": true\'');
    if (Number(output) !== groupSize * (groupSize - 1)) throw new SetupError(`The plan has ${output.trim()} flows.`);
    const row = rowsAbout(`${groupSize} followers`, groupSize === 256);
    rows.push(row('time', 's', seconds, 2), row('peak memory', 'MB', megabytes(leader)));
  }
  const { output, seconds, leader } = await plan(16_384, 'head -c 1000');
  if (!/queue pairs, over the limit/.test(output))
    throw new SetupError(`A config beyond the limits was not refused:\n${output}`);
  const row = rowsAbout('16,384 followers, which is too many queue pairs', true);
  return [...rows, row('time to refuse', 's', seconds, 1), row('peak memory', 'MB', megabytes(leader))];
}
