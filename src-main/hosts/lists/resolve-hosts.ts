// What HOSTS on the command line stands for.

import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostListReading } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { closestName } from '../../experiment/syntax/wording.ts';
import { readUserFile } from '../../storage/user-file.ts';
import { at, placed } from '../field-values.ts';
import { expandHome, includesFor } from '../ssh/config-files.ts';
import { Collector } from './collector.ts';
import { readPlain, refusePastedRow } from './plain.ts';
import { type ReadOptions, readHostFile } from './read-host-list.ts';
import { isSavedList, loadHostList, savedListNames } from './store.ts';

const FILE_ENDING = /\.(txt|csv|tsv|ini|cfg|conf|config|json|ya?ml|list|lst|hosts|inv|xlsx?|ods)$/i;
const FILE_NAME = /^(hosts|hostfile|hostlist|machinefile|nodefile|inventory|ssh_config|genders)$/i;

function looksLikePath(text: string): boolean {
  const outsideRanges = text.replace(/\[[^[\]]*\]|ssh:\/\/|=\S*|[^\s,]*@/g, '');
  return /^[.~]|[/\\]/.test(outsideRanges) || FILE_ENDING.test(outsideRanges) || FILE_NAME.test(text);
}

function fileAt(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function readHostsFile(path: string, options: Pick<ReadOptions, 'format' | 'group'> = {}): Promise<HostListReading> {
  const bytes = readUserFile(path);
  const lasting = fileAt(path)?.isFile() && !path.startsWith('/dev/') ? resolve(path) : undefined;
  return readHostFile(bytes, { ...options, path: lasting, include: includesFor(path) }).catch((error: unknown) => {
    throw placed(path, error);
  });
}

/** A saved list's name, else a file, else names and ranges. What looks like a path is never taken for a host. */
export async function resolveHosts(
  text: string,
  options: Pick<ReadOptions, 'format' | 'group'> = {},
): Promise<HostListReading> {
  const file = fileAt(expandHome(text));
  const isFile = file !== undefined && !file.isDirectory();
  const isSaved = isSavedList(text);
  if (!isSaved && (isFile || looksLikePath(text))) return readHostsFile(expandHome(text), options);
  if (
    options.group !== undefined ||
    (options.format && (isSaved || (options.format !== 'ranges' && options.format !== 'mpi')))
  ) {
    throw inputError(`${quotedName(text)} is not a file, so it has no format or groups to choose from.`);
  }
  if (isSaved) {
    const notes = isFile
      ? [`Took the saved list ${quotedName(text)}. For the file of that name, write ./${text}.`]
      : [];
    return { hosts: (await loadHostList(text)).hosts, format: 'json', notes };
  }
  const collector = new Collector();
  const format = options.format === 'mpi' ? 'mpi' : 'ranges';
  const lines = text.split(/\r?\n/).map((line) => ({ place: 'HOSTS', text: line }));
  if (!options.format) for (const line of lines) at(line.place, () => refusePastedRow(line));
  readPlain(lines, collector, format);
  const reading = at('HOSTS', () => collector.finish(format));
  const meant = reading.hosts[0]?.name === text && closestName(text, await savedListNames().catch(() => []));
  if (meant)
    reading.notes.push(`Took ${quotedName(text)} for a host's name. Did you mean the list ${quotedName(meant)}?`);
  return reading;
}
