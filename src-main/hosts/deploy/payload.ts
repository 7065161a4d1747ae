// The files that go to hosts, in folders named by a hash of their content.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { shippedPath } from '../../storage/paths.ts';

export const AGENT_FILE = 'agent.cjs';
export const ADDON_FILE = 'verbslab.node';

export interface PayloadFile {
  name: string;
  content: Buffer;
}

export interface Payload {
  /** Its folder on a host, such as `agent-1f0c5e2ab4d39876`. */
  folder: string;
  files: readonly PayloadFile[];
  /** The files one after another. */
  bytes(gzipped: boolean): Promise<Buffer>;
}

export function shortHash(...parts: (string | Buffer)[]): string {
  return parts
    .reduce((hash, part) => hash.update(`${part.length}:`).update(part), createHash('sha256'))
    .digest('hex')
    .slice(0, 16);
}

export function payloadOf(kind: string, files: readonly PayloadFile[]): Payload {
  const plain = (): Buffer => Buffer.concat(files.map(({ content }) => content));
  let compressed: Promise<Buffer> | undefined;
  return {
    folder: `${kind}-${shortHash(...files.flatMap(({ name, content }) => [name, content]))}`,
    files,
    bytes: async (gzipped) => (gzipped ? (compressed ??= promisify(gzip)(plain(), { level: 1 })) : plain()),
  };
}

function filesUnder(folder: string, prefix: string): PayloadFile[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true, recursive: true }) : [];
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
    .map((path) => ({ name: `${prefix}/${relative(folder, path).replaceAll(sep, '/')}`, content: readFileSync(path) }));
}

/** What this copy of VerbsLab has to offer. */
export interface Release {
  id: string;
  /** The agent with each addon that may load on this architecture, the best first. */
  agentsFor(architecture: string): Payload[];
  /** The agent, and all that is needed to build its addon. */
  sources: Payload;
}

/** The agent, and each addon that there is for it, the best first. */
export function loadAgentFiles(): { agent: Buffer; addons: { platform: string; content: Buffer }[] } {
  const folder = shippedPath('dist', 'agent');
  if (!existsSync(join(folder, AGENT_FILE))) {
    throw new ProblemError({
      kind: 'deploy',
      code: 'install-incomplete',
      message: `${join(folder, AGENT_FILE)} is missing.`,
      remedy: 'Install VerbsLab again, or run `npm run build`.',
    });
  }
  const prebuilt = existsSync(join(folder, 'prebuilt')) ? readdirSync(join(folder, 'prebuilt')).sort() : [];
  const addons = [
    ...prebuilt.map((platform) => ({ platform, path: join(folder, 'prebuilt', platform, ADDON_FILE) })),
    { platform: `${process.platform}-${process.arch}`, path: join(folder, ADDON_FILE) },
  ]
    .filter(({ path }) => existsSync(path))
    .map(({ platform, path }) => ({ platform, content: readFileSync(path) }));
  return { agent: readFileSync(join(folder, AGENT_FILE)), addons };
}

/** Whether this copy has the addon that releases carry. One from a checkout or from git usually has not. */
export function hasPortableAddon(architecture: string): boolean {
  const record = shippedPath('dist', 'agent', 'prebuilt', `linux-${architecture}`, 'build.json');
  return existsSync(record) && /"portable": true/.test(readFileSync(record, 'utf8'));
}

export function loadRelease(): Release {
  const files = loadAgentFiles();
  const agent = { name: AGENT_FILE, content: files.agent };
  const agents = files.addons.map(({ platform, content }) => ({
    platform,
    payload: payloadOf('agent', [agent, { name: ADDON_FILE, content }]),
  }));
  const sources = payloadOf('sources', [
    agent,
    ...filesUnder(shippedPath('native'), 'native'),
    ...filesUnder(shippedPath('dist', 'agent', 'include'), 'include'),
  ]);
  return {
    id: shortHash(sources.folder, ...agents.map(({ payload }) => payload.folder)),
    agentsFor: (architecture) =>
      agents.filter(({ platform }) => platform === `linux-${architecture}`).map(({ payload }) => payload),
    sources,
  };
}
