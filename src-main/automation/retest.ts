// Where an acceptance is retested.
import { inputError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import type { RecordOf } from '../results/store/open-record.ts';
import { readTarget } from '../results/store/side-files.ts';
import { namesPlace, targetForRepeat } from './earlier-target.ts';

/** The earlier target with `given` laid over it. Hosts that were excluded then are untested, and so take part now. */
export async function targetForRetest(record: RecordOf<'acceptance'>, given: Target): Promise<Target> {
  const earlier = record.folder === null ? null : await readTarget(record.folder);
  const { device } = given.fabric;
  if (earlier && device !== undefined && device !== earlier.fabric.device)
    throw inputError(
      `${record.id} tested ${earlier.fabric.device === undefined ? "each host's own devices" : `the devices ${earlier.fabric.device}`}, and a retest must take the same.`,
      'Make a new acceptance of the other devices.',
    );
  const { exclude: _then, ...target } = await targetForRepeat(record, given);
  const fabric = namesPlace(given) ? { ...earlier?.fabric, ...given.fabric } : target.fabric;
  return { ...target, fabric, ...(given.exclude && { exclude: given.exclude }) };
}
