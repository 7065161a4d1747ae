import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { librariesListOf, noteLibraries } from './notices.mjs';
import { root, SetupError, say } from './shell.mjs';
import { whenChanged } from './stamps.mjs';

// Both sh and JavaScript: ssh can only run a file, and the desktop app's computer may have no `node`.
const ASKPASS = `#!/bin/sh\n':' //; ELECTRON_RUN_AS_NODE=1 exec "$VERBSLAB_ASKPASS_NODE" "$0" "$@"`;

// CommonJS, because grpc-js and ssh2 call require() in ways that break an ESM bundle.
const bundles = [
  { entry: 'agent/askpass.ts', output: 'dist/agent/askpass.cjs', inputs: ['agent'], target: 'node20', banner: ASKPASS },
  { entry: 'agent/main.ts', output: 'dist/agent/agent.cjs', inputs: ['agent'], target: 'node18' },
  { entry: 'agent/slurm/keeper.ts', output: 'dist/agent/slurm-keeper.cjs', inputs: ['agent'], target: 'node18' },
  { entry: 'src-main/shells/cli/main.ts', output: 'dist/verbslab.cjs', inputs: ['src-main'], target: 'node20' },
  { entry: 'src-main/app/worker/main.ts', output: 'dist/app-worker.cjs', inputs: ['src-main'], target: 'node20' },
];

export async function buildBundles() {
  for (const { entry, output, inputs, target, banner = '#!/usr/bin/env node' } of bundles) {
    const job = {
      inputs: [...inputs, 'src-shared', 'package.json', 'scripts/lib/bundles.mjs'],
      outputs: [output, librariesListOf(output)],
    };
    await whenChanged(output, job, async () => {
      say(`Bundling ${output}`);
      const { build } = await import('esbuild');
      const { outputFiles, metafile } = await build({
        absWorkingDir: root,
        entryPoints: [entry],
        write: false,
        metafile: true,
        bundle: true,
        platform: 'node',
        format: 'cjs',
        target,
        banner: { js: banner },
        minifyWhitespace: true,
        lineLimit: 200,
        // proto-loader serves only gRPC's channelz and load reports, which are off.
        external: ['cpu-features', '*.node', '@grpc/proto-loader'],
        logLevel: 'warning',
      }).catch(() => {
        throw new SetupError(`Could not bundle ${entry}.`);
      });
      const [path, code] = [join(root, output), outputFiles[0].text];
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, code);
      chmodSync(path, 0o755);
      noteLibraries(output, Object.keys(metafile.inputs));
    });
  }
}
