import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../scripts/lib/shell.mjs';
import { quote } from '../lab/harness/guest.mjs';
import { oneFlow, pattern } from '../support/experiments.mjs';
import { limitRow } from './lib/measure.mjs';
import { thisMachine } from './lib/programs.mjs';

export const name = 'campaign';
export const about = 'what a campaign costs between its points';

/** In seconds, from the planned end of each point's traffic to the start of the next one's. */
async function gapsWith(configurations) {
  const folder = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  const [file, out] = [join(folder, 'campaign.json'), join(folder, 'out')];
  const base = { groupSize: 2, trafficPatterns: [pattern({ ...oneFlow, seconds: 0.25 })] };
  try {
    writeFileSync(file, JSON.stringify({ base, configurations, trials: 6 }));
    const words = [
      process.execPath,
      join(root, 'dist', 'verbslab.cjs'),
      'sweep',
      file,
      '--local',
      '--json',
      '--out',
      out,
    ];
    const printed = await thisMachine.output(`exec ${words.map(quote).join(' ')}`, {
      env: { VERBSLAB_HOME: join(folder, 'home') },
    });
    const runs = JSON.parse(printed).points.map(({ runFolder }) =>
      JSON.parse(readFileSync(join(out, runFolder, 'run.json'), 'utf8')),
    );
    const startOf = ({ trafficStartedAt }) => Date.parse(trafficStartedAt) / 1000;
    return runs.slice(1).map((next, index) => startOf(next) - startOf(runs[index]) - runs[index].plannedNs / 1e9);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function run() {
  const plain = await gapsWith([{ name: 'a' }, { name: 'b' }]);
  const withEnv = await gapsWith(['a', 'b'].map((word) => ({ name: word, env: { WORD: word } })));
  return [
    limitRow({ work: 'Between points with --local, from traffic to traffic', unit: 's', samples: plain, under: 1 }),
    limitRow({ work: 'The same, with new agents for each env', unit: 's', samples: withEnv }),
  ];
}
