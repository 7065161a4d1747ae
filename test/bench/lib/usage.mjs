// What the Node processes of some work used.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { limitRow } from './measure.mjs';

/** Calls `work(env, folder)`. Resolves to its `result`, and the usage of the `leader` and `agents` that had that env. */
export async function watched(work) {
  const [usage, folder] = ['usage', 'bench'].map((name) => mkdtempSync(join(tmpdir(), `verbslab-${name}-`)));
  const preload = `--require ${JSON.stringify(join(import.meta.dirname, 'watch-process.cjs'))}`;
  try {
    const result = await work({ NODE_OPTIONS: preload, VERBSLAB_BENCH_USAGE: usage }, folder);
    const all = readdirSync(usage).map((name) => JSON.parse(readFileSync(join(usage, name), 'utf8')));
    const [[leader], agents] = ['leader', 'agent'].map((role) => all.filter((one) => one.role === role));
    return { result, leader, agents };
  } finally {
    for (const path of [usage, folder]) rmSync(path, { recursive: true, force: true });
  }
}

/** Makes rows of one sample or several, whose work begins with `subject`. Their limits count only where `isFullSize`. */
export const rowsAbout = (subject, isFullSize) => (what, unit, sample, under) =>
  limitRow({ work: `${subject}: ${what}`, unit, samples: [sample].flat(), under: isFullSize ? under : undefined });

export const megabytes = ({ peakBytes }) => peakBytes / 1e6;
