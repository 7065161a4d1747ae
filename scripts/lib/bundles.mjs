import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { root, SetupError, say } from './shell.mjs';
import { whenChanged } from './stamps.mjs';

// CommonJS, because grpc-js and ssh2 call require() in ways that break an ESM bundle.
const bundles = [
  { entry: 'agent/main.ts', output: 'dist/agent/agent.cjs', inputs: ['agent'], target: 'node18' },
  { entry: 'agent/slurm/keeper.ts', output: 'dist/agent/slurm-keeper.cjs', inputs: ['agent'], target: 'node18' },
  { entry: 'src-main/shells/cli/main.ts', output: 'dist/verbslab.cjs', inputs: ['src-main'], target: 'node20' },
];

export async function buildBundles() {
  for (const { entry, output, inputs, target } of bundles) {
    const job = { inputs: [...inputs, 'proto', 'package.json', 'scripts/lib/bundles.mjs'], outputs: [output] };
    await whenChanged(output, job, async () => {
      say(`Bundling ${output}`);
      const { build } = await import('esbuild');
      await build({
        absWorkingDir: root,
        entryPoints: [entry],
        outfile: output,
        bundle: true,
        platform: 'node',
        format: 'cjs',
        target,
        minifyWhitespace: true,
        lineLimit: 200,
        banner: { js: '#!/usr/bin/env node' },
        external: ['cpu-features', '*.node'],
        logLevel: 'warning',
      }).catch(() => {
        throw new SetupError(`Could not bundle ${entry}.`);
      });
      chmodSync(join(root, output), 0o755);
    });
  }
}
