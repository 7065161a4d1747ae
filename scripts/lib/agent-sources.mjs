import { copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { nodeApiIncludes } from './native.mjs';
import { root } from './shell.mjs';
import { whenChanged } from './stamps.mjs';

/** Ships the Node-API headers with the agent, for a host that must build the addon itself. */
export async function copyAgentHeaders() {
  const folder = join(root, 'dist', 'agent', 'include');
  const headers = nodeApiIncludes.flatMap((source) =>
    readdirSync(source)
      .filter((name) => name.endsWith('.h'))
      .map((name) => join(source, name)),
  );
  await whenChanged('agent-headers', { inputs: headers, outputs: [folder] }, () => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    for (const header of headers) copyFileSync(header, join(folder, basename(header)));
  });
}
