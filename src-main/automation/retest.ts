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
  const named = new Set(given.remote?.hosts.map(({ name }) => name));
  const listed = earlier?.remote?.hosts ?? [];
  const isPart =
    named.size > 0 && named.size < listed.length && listed.filter(({ name }) => named.has(name)).length === named.size;
  // Where only some of the hosts are named, their partners still come from all that passed.
  const place = isPart && given.remote ? { ...given, remote: { ...given.remote, hosts: [] } } : given;
  const waiting = record.acceptance.hosts.flatMap(({ host, status }) =>
    isPart && status !== 'pass' && !named.has(host) ? host : [],
  );
  const { exclude: _then, ...target } = await targetForRepeat(record, place);
  const fabric = namesPlace(place) ? { ...earlier?.fabric, ...given.fabric } : target.fabric;
  const exclude = [...(given.exclude ?? []), ...waiting.filter((host) => listed.some(({ name }) => name === host))];
  return { ...target, fabric, ...(exclude.length > 0 && { exclude }) };
}
