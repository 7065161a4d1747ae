// Follows a burn-in that the built program is running, by its record.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import type { BurnIn } from '../../src-shared/model/acceptance/burn-in.ts';
import { acceptanceChecks } from '../../src-shared/model/acceptance/checks.ts';
import { recordFolders } from './cli.ts';

export const ONLY_BURN_IN = ['--skip', acceptanceChecks.filter((check) => check !== 'burn-in').join()];

const isLoaded = ({ ports }: BurnIn) => ports.every(({ loadedNs }) => loadedNs > 0);

/** Resolves once the burn-in of the data folder's one acceptance is stored, and is as wanted. */
export function burningIn(home: string, isWanted = isLoaded): Promise<BurnIn> {
  const read = () => {
    const [id] = recordFolders(home, 'acceptances');
    const { burnIn } = JSON.parse(readFileSync(join(home, 'acceptances', id, 'acceptance.json'), 'utf8'));
    if (!burnIn || !isWanted(burnIn)) throw new Error(`The burn-in stands at ${JSON.stringify(burnIn)}.`);
    return burnIn;
  };
  return vi.waitFor(read, { timeout: 150_000, interval: 100 });
}
