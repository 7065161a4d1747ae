// Puts the agent on this node, which need not share a file system with the leader.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { messageOf } from '../../src-shared/model/problem.ts';
import type { SlurmJob } from '../../src-shared/wire/slurm-link.ts';
import { loadAddon } from '../addon.ts';

function unpackInto(parent: string, agent: string, addon: string): string {
  const folder = mkdtempSync(join(parent, 'verbslab-node-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const [name, packed] of Object.entries({ 'agent.cjs': agent, 'verbslab.node': addon })) {
    writeFileSync(join(folder, name), gunzipSync(Buffer.from(packed, 'base64')));
  }
  loadAddon(folder);
  return join(folder, 'agent.cjs');
}

/** Returns the agent's path, in a private folder that goes when this process exits. */
export function unpackAgent({ agent, addons }: SlurmJob): string {
  const platform = `${process.platform}-${process.arch}`;
  let whyNot: string | undefined;
  // A place may be full, or mounted noexec.
  for (const parent of new Set([tmpdir(), '/tmp', '/dev/shm', homedir()])) {
    for (const addon of addons.filter((one) => one.platform === platform)) {
      try {
        return unpackInto(parent, agent, addon.content);
      } catch (error) {
        whyNot ??= messageOf(error);
      }
    }
  }
  throw new Error(
    `cannot load the agent: ${whyNot ?? `there is no addon for ${platform}`}. Build VerbsLab on a computer like this node, or set TMPDIR to a place that has room and allows programs.`,
  );
}
