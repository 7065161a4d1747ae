// Where a Node runtime comes from, for a host that has none.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { access, mkdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import { replaceFile } from '../../storage/files.ts';
import { dataFolder } from '../../storage/paths.ts';
import { readUserFile } from '../../storage/user-file.ts';
import { type Payload, payloadOf } from './payload.ts';

export const OLDEST_NODE = 18;
/** Its official builds need glibc 2.28, as on RHEL 8. */
export const DOWNLOADED_NODE = 'v20.20.2';
const OFFICIAL_MIRROR = 'https://nodejs.org/dist';
const SUMS_TIMEOUT_MS = 15_000;
const DOWNLOAD_TIMEOUT_MS = 600_000;
const MAX_RUNTIME_BYTES = 512 * 1024 * 1024;
/** A smaller one is only a front for a shared library, as Debian's is. */
const MIN_WHOLE_RUNTIME_BYTES = 20 * 1024 * 1024;

export interface RuntimeSource {
  /** For messages: "this computer's Node". */
  label: string;
  load(): Promise<Payload>;
}

async function nodeFromArchive(path: string): Promise<Buffer> {
  await access(path);
  // By a relative name, because GNU tar takes the C of `C:\` for a host.
  const [cwd, archive] = [dirname(path), `./${basename(path)}`];
  const options = {
    cwd,
    encoding: 'buffer',
    maxBuffer: MAX_RUNTIME_BYTES,
    timeout: 120_000,
    windowsHide: true,
  } as const;
  const tar = async (...args: string[]): Promise<Buffer> => (await promisify(execFile)('tar', args, options)).stdout;
  const members = (await tar('-tf', archive)).toString().split(/\r?\n/);
  const member = members.find((name) => /^(\.\/)?([\w.][^/]*\/)?bin\/node$/.test(name));
  if (!member) throw new Error('the archive has no bin/node');
  return tar('-xOf', archive, member);
}

function firstCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? firstCause(error.cause) : error;
}

async function fetched(url: string, timeoutMs: number, signal: AbortSignal): Promise<Buffer> {
  // Loaded only now, because it is slow to start. Node's own fetch ignores HTTPS_PROXY and NO_PROXY.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  try {
    const dispatcher = new EnvHttpProxyAgent({ proxyTunnel: false });
    const response = await fetch(url, {
      dispatcher,
      signal: AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]),
    });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`${url} could not be fetched (${messageOf(firstCause(error))})`);
  }
}

/** The official archive, from the cache or else from the mirror. Either way its checksum is checked. */
async function officialArchive(architecture: string, signal: AbortSignal): Promise<string> {
  const name = `node-${DOWNLOADED_NODE}-linux-${architecture === 'ppc64' ? 'ppc64le' : architecture}.tar.gz`;
  const path = join(dataFolder(), 'runtimes', name);
  const sumOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');
  const isCached = existsSync(path) && existsSync(`${path}.sha256`);
  if (isCached && sumOf(await readFile(path)) === (await readFile(`${path}.sha256`, 'utf8'))) return path;

  const base = `${(process.env.VERBSLAB_NODE_MIRROR || OFFICIAL_MIRROR).replace(/\/$/, '')}/${DOWNLOADED_NODE}`;
  const sums = (await fetched(`${base}/SHASUMS256.txt`, SUMS_TIMEOUT_MS, signal)).toString();
  const [expected] =
    sums
      .split('\n')
      .map((line) => line.trim().split(/\s+\*?/))
      .find(([, file]) => file === name) ?? [];
  if (!expected) throw new Error(`${base} has no ${name}`);
  const archive = await fetched(`${base}/${name}`, DOWNLOAD_TIMEOUT_MS, signal);
  if (sumOf(archive) !== expected) throw new Error(`${base}/${name} does not match its checksum`);
  await mkdir(dirname(path), { recursive: true });
  await replaceFile(path, archive);
  await replaceFile(`${path}.sha256`, [expected]);
  return path;
}

async function ownNode(): Promise<Buffer> {
  if ((await stat(process.execPath)).size < MIN_WHOLE_RUNTIME_BYTES) throw new Error('it needs shared libraries');
  return readFile(process.execPath);
}

/** Each runtime is read or fetched once, however many hosts need it. */
export class NodeRuntimes {
  readonly #namedFile: string | undefined;
  readonly #signal: AbortSignal;
  readonly #loaded = new Map<string, Promise<Payload>>();

  constructor(namedFile: string | undefined, signal: AbortSignal) {
    this.#namedFile = namedFile;
    this.#signal = signal;
  }

  /** In the order to try them. A user who names a file gets that one and no other. */
  sourcesFor(architecture: string): RuntimeSource[] {
    const source = (label: string, read: () => Promise<Buffer>): RuntimeSource => ({
      label,
      load: () =>
        entryOf(this.#loaded, label, async () => payloadOf('node', [{ name: 'node', content: await read() }])),
    });
    const file = this.#namedFile;
    if (file !== undefined)
      return [
        source(file, async () =>
          /\.(tar(\.\w+)?|t[gx]z)$/i.test(file) ? nodeFromArchive(file) : readUserFile(file, MAX_RUNTIME_BYTES),
        ),
      ];
    const ownFits = process.platform === 'linux' && process.arch === architecture && !process.versions.electron;
    return [
      ...(ownFits ? [source("this computer's Node", ownNode)] : []),
      source(`Node ${DOWNLOADED_NODE} for ${architecture}`, async () =>
        nodeFromArchive(await officialArchive(architecture, this.#signal)),
      ),
    ];
  }
}
