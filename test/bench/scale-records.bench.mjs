import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { oneFlow, pattern } from '../support/experiments.mjs';
import { limitRow } from './lib/measure.mjs';

export const name = 'scale-records';
export const about = 'the HTML report of a day, and what a large sweep writes for each point';

const HOURS = Number(process.env.BENCH_HOURS ?? 24);
const POINTS = 5000;
/** A tenth of the sweep, which holds one rewrite of campaign.json. */
const COUNTED = Number(process.env.BENCH_POINTS ?? POINTS / 10);
const program = join(root, 'dist', 'verbslab.cjs');

/** Of the children that have ended. Linux counts in hundredths of a second. */
function childrenCpuSeconds() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

async function reportRows(folder, env) {
  const node = (...words) => promisify(execFile)(process.execPath, words, { env });
  const { build } = await import('esbuild');
  const [outfile, run] = [join(folder, 'long-run.cjs'), join(folder, 'run')];
  await build({ entryPoints: [join(root, 'test', 'support', 'long-run.ts')], outfile, bundle: true, platform: 'node' });
  await node('-e', `require(process.argv[1]).recordLongRun(16, ${HOURS * 3600}, process.argv[2])`, outfile, run);
  async function exported(page) {
    const [startMs, cpuBefore] = [performance.now(), childrenCpuSeconds()];
    await node(program, 'export', run, '--output', join(folder, page));
    const [seconds, cpuSeconds] = [(performance.now() - startMs) / 1000, childrenCpuSeconds() - cpuBefore];
    return { seconds, cpuSeconds, text: readFileSync(join(folder, page), 'utf8') };
  }
  const kept = await exported('kept.html');
  rmSync(join(run, 'charts.json'));
  const read = await exported('read.html');
  if (kept.text !== read.text) throw new SetupError('The two reports differ.');
  const size = `${(statSync(join(run, 'series.ndjson')).size / 1e9).toFixed(2)} GB`;
  return [
    limitRow({ work: `The HTML report of 16 followers × ${HOURS} h`, unit: 's', samples: [kept.seconds], under: 20 }),
    limitRow({
      work: `The same without charts.json, from ${size} of seconds`,
      unit: 's',
      samples: [read.seconds],
      under: 20,
    }),
    limitRow({ work: 'The CPU time of that', unit: 's', samples: [read.cpuSeconds], under: 20 }),
  ];
}

async function sweepRow(folder, env) {
  const file = join(folder, 'sweep.json');
  const base = { groupSize: 2, trafficPatterns: [pattern({ ...oneFlow, seconds: 0.02, opsPerSecond: 5000 })] };
  writeFileSync(file, JSON.stringify({ base, trials: POINTS }));
  const leader = spawn(process.execPath, [program, 'sweep', file, '--local'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(leader, 'close');
  const writtenAt = new Map();
  for await (const line of createInterface({ input: leader.stderr })) {
    const number = Number(/^\[(\d+)\//.exec(line)?.[1]);
    if ((number !== 2 && number !== 2 + COUNTED) || writtenAt.has(number)) continue;
    writtenAt.set(number, Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${leader.pid}/io`, 'utf8'))[1]));
    if (number !== 2) leader.kill('SIGINT');
  }
  await closed;
  if (writtenAt.size < 2) throw new SetupError('The sweep ended early.');
  const samples = [(writtenAt.get(2 + COUNTED) - writtenAt.get(2)) / COUNTED / 1000];
  return limitRow({
    work: "Written for each of a sweep's 5,000 points, with its run",
    unit: 'kB',
    samples,
    under: 500,
  });
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  const env = { ...process.env, VERBSLAB_HOME: join(folder, 'home') };
  try {
    return [...(await reportRows(folder, env)), await sweepRow(folder, env)];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
