import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadAddon } from '../../../agent/addon.ts';
import { projectRoot } from '../../support/cli.ts';
import { nullVerbsLibrary } from '../../support/null-verbs.ts';
import { lacks } from '../../support/tools.ts';

const folder = join(projectRoot, 'dist', 'agent');
const script = `
  const addon = require(process.argv[1]);
  for (const nearCores of [addon.allowedCores().slice(-1), undefined]) {
    const device = await addon.openDevice({ name: 'null0', nearCores });
    const domain = await device.allocateDomains(1);
    const queue = await device.createCompletionQueues([{ depth: 1 }]);
    const [qp] = await device.createQueuePairs([{ domain, sendQueue: queue, receiveQueue: queue }]);
    console.log(typeof qp.numaNode);
  }`;

it.skipIf(lacks('libibverbs-dev'))('a QP is made on the near cores, by a thread that is then set free', async () => {
  // With one thread in the pool, the second device meets the thread that served the first.
  const env = { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary(), NULLVERBS_LOG_CORES: '1', UV_THREADPOOL_SIZE: '1' };
  const args = ['-e', `(async () => {${script}})()`, join(folder, 'verbslab.node')];
  const { stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8', timeout: 30_000 });
  const counts = [...stderr.matchAll(/QP made with (\d+)/g)].map(([, count]) => Number(count));
  expect([counts, stdout], stderr).toEqual([[1, loadAddon(folder).allowedCores().length], 'number\nnumber\n']);
});
