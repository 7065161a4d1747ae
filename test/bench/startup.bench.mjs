import { oneFlow, pattern } from '../support/experiments.mjs';
import { limitRow, repeat } from './lib/measure.mjs';
import { runLocally } from './lib/programs.mjs';

export const name = 'startup';
export const about = 'what a run costs beyond its experiment';

export async function run() {
  const experiment = { patterns: [pattern({ ...oneFlow, seconds: 1 })] };
  const samples = await repeat(async () => (await runLocally(experiment)).wallSeconds, 5);
  return [limitRow({ work: 'A 1 s experiment with --local, from command to report', unit: 's', samples, under: 2.5 })];
}
