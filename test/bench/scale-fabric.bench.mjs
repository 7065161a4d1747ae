import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { longestTaskRows } from './lib/page-tasks.mjs';
import { leadStandIns } from './lib/stand-ins.mjs';
import { megabytes, rowsAbout, watched } from './lib/usage.mjs';

export const name = 'scale-fabric';
export const about =
  'a quick fabric check of 512 hosts with 8 rails: on the model, with stand-ins over gRPC, and in the page';
export const packages = ['chromium'];

const [HOSTS, RAILS] = [Number(process.env.MODEL_HOSTS ?? 512), 8];
const row = rowsAbout(`${HOSTS} × ${RAILS}`, HOSTS === 512);

/** The model's clock is vitest's. */
async function secondsOnTheModel() {
  const test = ['run', '--config', 'test/long/vitest.config.ts', 'model-scale', '-t', 'quick fabric check'];
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(root, 'node_modules', 'vitest', 'vitest.mjs'), ...test],
    { cwd: root },
  );
  return Number(/took (\d+) s on the model's clock/.exec(stdout)[1]);
}

async function lead(env, folder, home) {
  await leadStandIns(folder, env, HOSTS, RAILS);
  cpSync(join(folder, 'fabric'), join(home, 'fabric'), { recursive: true });
  const [id] = readdirSync(join(home, 'fabric')).filter((entry) => !entry.startsWith('.'));
  const text = readFileSync(join(home, 'fabric', id, 'fabric.json'), 'utf8');
  const { verdict, members, warnings, startedAt, endedAt } = JSON.parse(text);
  if (
    verdict.status !== 'healthy' ||
    members.length !== HOSTS * RAILS ||
    warnings.some(({ code }) => code === 'dropped-out')
  )
    throw new SetupError(`The leader did not hold all the stand-ins: ${verdict.headline}`);
  return { seconds: (Date.parse(endedAt) - Date.parse(startedAt)) / 1000, bytes: text.length };
}

async function readCheck(page) {
  await page.reload();
  const map = await page.waitForSelector('.heat-map svg');
  for (const view of ['Together', 'Latency']) await page.click(`.segmented label:has-text("${view}")`);
  await map.click({ position: { x: 30, y: 40 } });
  await page.waitForSelector('.table[aria-label^="Paths of"]');
}

export async function run() {
  const home = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  try {
    const { result, leader } = await watched((env, folder) => lead(env, folder, home));
    const stored = { bundle: join(root, 'dist', 'verbslab.cjs'), home, place: 'fabric' };
    return [
      row("traffic and set-up, by the model's clock, with two faults", 's', await secondsOnTheModel(), 600),
      row("the leader's peak memory, with stand-ins over gRPC", 'MB', megabytes(leader), 1000),
      row("the leader's CPU time", 's', leader.cpuSeconds),
      row('from start to verdict, with one process playing every follower', 's', result.seconds),
      row('the size of fabric.json', 'MB', result.bytes / 1e6),
      ...(await longestTaskRows("The page's longest task, opening that check and a port's paths", stored, readCheck)),
    ];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
