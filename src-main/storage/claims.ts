// Exclusive use of named things, among the processes that share a data folder. This is Lamport's bakery: each
// claimant writes only a file of its own, so claims are served in order and a dead one's is simply passed over.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { formats, NewerFormatError } from '../../src-shared/model/formats.ts';
import { INTERRUPTED, ProblemError } from '../../src-shared/model/problem.ts';
import { isRecent, leaderLives, SIGN_OF_LIFE_MS } from './leader-life.ts';
import { dataFolder } from './paths.ts';
import { readJson, writeJson } from './stored-json.ts';

const LONGEST_POLL_MS = 250;

const claimSchema = z.object({
  hostname: z.string(),
  pid: z.number(),
  /** Such as "the campaign firmware". */
  purpose: z.string(),
  keys: z.array(z.string()),
  /** Null while it is being drawn. */
  ticket: z.number().nullable(),
});

export type Claimant = z.infer<typeof claimSchema>;

export interface ClaimRequest {
  keys: readonly string[];
  purpose: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Called once for each claimant that has to be waited for. */
  onWaiting?(holder: Claimant): void;
  /** The error for when the time is up. */
  tooLate(holder: Claimant): ProblemError;
}

export interface Claim {
  /** False if this process stood still for so long, as in a laptop's sleep, that it was taken for dead. */
  isHeld(): boolean;
  release(): Promise<void>;
}

const claimsFolder = (): string => join(dataFolder(), 'claims');

export function describeClaimant({ purpose, pid, hostname: where }: Claimant): string {
  return `${purpose} (process ${pid}${where === hostname() ? '' : ` on ${where}`})`;
}

/** In the order in which they are served. Removes those of dead processes. */
async function liveClaims(): Promise<(Claimant & { path: string })[]> {
  const names = (await readdir(claimsFolder()).catch(() => [])).filter((name) => name.endsWith('.json')).sort();
  const claims = await Promise.all(
    names.map(async (name) => {
      const path = join(claimsFolder(), name);
      const file = await stat(path).catch(() => null);
      const claim = await readJson(path, formats.claim, claimSchema).catch((error: unknown) => {
        // What a newer version holds cannot be told, so nothing is safe to take while it lives.
        if (error instanceof NewerFormatError && file && isRecent(file.mtimeMs)) throw error;
        return null;
      });
      if (!claim || !file) return [];
      if (await leaderLives(claim, file.mtimeMs)) return [{ ...claim, path }];
      await rm(path, { force: true }).catch(() => {});
      return [];
    }),
  );
  return claims.flat().sort((a, b) => (a.ticket ?? 0) - (b.ticket ?? 0));
}

export async function isClaimed(key: string): Promise<boolean> {
  return (await liveClaims()).some(({ keys }) => keys.includes(key));
}

async function awaitTurn(path: string, request: ClaimRequest): Promise<void> {
  const { keys, purpose, signal } = request;
  const own = { hostname: hostname(), pid: process.pid, purpose, keys };
  const wanted = new Set(keys);
  const deadlineMs = performance.now() + request.timeoutMs;
  const told = new Set<string>();
  for (let pollMs = 5; ; pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS)) {
    if (!existsSync(path)) {
      await writeJson(path, formats.claim, { ...own, ticket: null });
      const ticket = ((await liveClaims()).at(-1)?.ticket ?? 0) + 1;
      await writeJson(path, formats.claim, { ...own, ticket });
    }
    const first = (await liveClaims()).find((other) => other.keys.some((key) => wanted.has(key)));
    if (first?.path === path) return;
    if (first && first.ticket !== null) {
      if (performance.now() >= deadlineMs) throw request.tooLate(first);
      if (!told.has(first.path)) request.onWaiting?.(first);
      told.add(first.path);
    }
    await sleep(pollMs, undefined, { signal }).catch(() => {
      throw new ProblemError(INTERRUPTED);
    });
  }
}

/** Takes all the keys at once, after everyone who asked for any of them earlier. There must be at least one. */
export async function claim(request: ClaimRequest): Promise<Claim> {
  const path = join(claimsFolder(), `${randomBytes(8).toString('hex')}.json`);
  const signOfLife = setInterval(() => void utimes(path, new Date(), new Date()).catch(() => {}), SIGN_OF_LIFE_MS);
  signOfLife.unref();
  const release = async (): Promise<void> => {
    clearInterval(signOfLife);
    await rm(path, { force: true }).catch(() => {});
  };
  try {
    await awaitTurn(path, request);
  } catch (error) {
    await release();
    throw error;
  }
  return { isHeld: () => existsSync(path), release };
}

export async function whileClaimed<Result>(request: ClaimRequest, work: () => Promise<Result>): Promise<Result> {
  const held = await claim(request);
  try {
    return await work();
  } finally {
    await held.release();
  }
}
