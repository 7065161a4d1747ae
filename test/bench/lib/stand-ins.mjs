import { join } from 'node:path';
import { root } from '../../../scripts/lib/shell.mjs';
import { quote } from '../../lab/harness/guest.mjs';
import { thisMachine } from './programs.mjs';

/** Runs stand-in-leader.ts with `folder` as its data folder. */
export async function leadStandIns(folder, env, ...more) {
  const { build } = await import('esbuild');
  const entryPoints = ['leader', 'crowd'].map((role) => join(import.meta.dirname, `stand-in-${role}.ts`));
  await build({
    entryPoints,
    outdir: folder,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    external: ['cpu-features', '*.node'],
  });
  const words = [
    process.execPath,
    join(folder, 'stand-in-leader.cjs'),
    folder,
    join(root, 'dist', 'agent'),
    ...more.map(String),
  ];
  await thisMachine.output(`exec ${words.map(quote).join(' ')}`, {
    env: { ...env, VERBSLAB_HOME: folder },
    deadlineMs: 3_600_000,
  });
}
