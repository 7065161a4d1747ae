import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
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
  {
    entry: 'src-main/shells/cli/start.ts',
    output: 'dist/verbslab.cjs',
    inputs: ['src-main/shells/cli/start.ts'],
    target: 'node20',
  },
  // One function, which start.ts compiles and calls.
  {
    entry: 'src-main/shells/cli/main.ts',
    output: 'dist/verbslab-program.cjs',
    inputs: ['src-main'],
    target: 'node20',
    banner: '(function (require, __filename, __dirname) {',
    footer: '})',
    isCached: true,
  },
  { entry: 'src-main/app/worker/main.ts', output: 'dist/app-worker.cjs', inputs: ['src-main'], target: 'node20' },
];

/** With every function compiled. V8 takes a cache only under the flags that it was made with. */
function codeCacheOf(code, filename) {
  setFlagsFromString('--no-lazy');
  const script = new Script(code, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

export async function buildBundles() {
  for (const { entry, output, inputs, target, banner = '#!/usr/bin/env node', footer = '', isCached } of bundles) {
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
        footer: { js: footer },
        // A script that is compiled by hand has no import().
        supported: isCached ? { 'dynamic-import': false } : {},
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
      // V8 tells a stale cache only by the length of its source.
      rmSync(`${path}.cache`, { force: true });
      writeFileSync(path, code);
      chmodSync(path, 0o755);
      if (isCached) writeFileSync(`${path}.cache`, codeCacheOf(code, path));
      noteLibraries(output, Object.keys(metafile.inputs));
    });
  }
}
