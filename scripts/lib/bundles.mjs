import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { librariesListOf, noteLibraries } from './notices.mjs';
import { root, SetupError, say } from './shell.mjs';
import { whenChanged } from './stamps.mjs';

// CommonJS, because grpc-js and ssh2 call require() in ways that break an ESM bundle.
const bundles = [
  {
    entry: 'agent/main.ts',
    output: 'dist/agent/agent.cjs',
    inputs: ['agent'],
    target: 'node18',
    cachedAfter: '--stdio',
  },
  { entry: 'agent/slurm/keeper.ts', output: 'dist/agent/slurm-keeper.cjs', inputs: ['agent'], target: 'node18' },
  {
    entry: 'src-main/shells/cli/main.ts',
    output: 'dist/verbslab.cjs',
    inputs: ['src-main'],
    target: 'node20',
    cachedAfter: 'run',
  },
  { entry: 'src-main/app/text-worker.ts', output: 'dist/text-worker.cjs', inputs: ['src-main'], target: 'node20' },
];

const LOADER = 'scripts/lib/cached-start.cjs';

/** Puts the code behind the loader, as comments, which cost next to nothing to skip. It stays one readable file. */
function behindLoader(code, cachedAfter) {
  const id = createHash('sha256').update(code).digest('hex').slice(0, 16);
  const start = `start(${JSON.stringify({ id, cachedAfter })});`;
  return `#!/usr/bin/env node\n${readFileSync(join(root, LOADER), 'utf8')}${start}\n${code.replace(/^/gm, '//|')}`;
}

function removeCachesOf(path) {
  const stale = readdirSync(dirname(path)).filter((name) => name.startsWith(`.${basename(path)}.`));
  for (const name of stale) rmSync(join(dirname(path), name), { force: true });
}

export async function buildBundles() {
  for (const { entry, output, inputs, target, cachedAfter } of bundles) {
    const job = {
      inputs: [...inputs, 'src-shared', 'package.json', 'scripts/lib/bundles.mjs', LOADER],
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
        // A script that the loader compiles cannot use import().
        supported: { 'dynamic-import': false },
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
      writeFileSync(path, cachedAfter ? behindLoader(code, cachedAfter) : code);
      chmodSync(path, 0o755);
      removeCachesOf(path);
      noteLibraries(output, Object.keys(metafile.inputs));
    });
  }
}
