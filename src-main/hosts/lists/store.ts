// Saved host lists, a file each.

import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type { HostList, HostListSummary } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { dataFolder } from '../../storage/paths.ts';
import { StoredFile } from '../../storage/stored-json.ts';
import { at } from '../field-values.ts';
import { checkHosts } from './check-hosts.ts';

const NAME = /^[\p{L}\d_]([\p{L}\d_. -]{0,62}[\p{L}\d_])?$/u;
const schema = z.object({ hosts: z.array(z.unknown()) });

const folder = (): string => join(dataFolder(), 'host-lists');

function fileOf(name: string): StoredFile<z.infer<typeof schema>> {
  if (!NAME.test(name)) {
    throw inputError(
      `${quotedName(name)} cannot name a host list.`,
      'Use up to 64 letters, digits, spaces, ".", "_" and "-".',
    );
  }
  return new StoredFile(join(folder(), `${name}.json`), formats.hostList, schema);
}

export function isSavedList(name: string): boolean {
  return NAME.test(name) && existsSync(fileOf(name).path);
}

function noSuchList(name: string): Error {
  return inputError(
    `There is no saved host list ${quotedName(name)}.`,
    '`verbslab hosts list` shows those that there are.',
    'no-such-host-list',
  );
}

export async function loadHostList(name: string): Promise<HostList> {
  const file = fileOf(name);
  const content = await file.read();
  if (!content) throw noSuchList(name);
  return { name, hosts: at(file.path, () => checkHosts(content.hosts)) };
}

/** Checks the hosts first, and replaces a list of the same name unless that is damaged or from a newer version. */
export async function saveHostList({ name, hosts }: HostList): Promise<void> {
  await fileOf(name).write({ hosts: checkHosts(hosts) });
}

export async function removeHostList(name: string): Promise<void> {
  if (!isSavedList(name)) throw noSuchList(name);
  await rm(fileOf(name).path);
}

/** A list that cannot be read never hides the others. */
export async function savedListNames(): Promise<string[]> {
  const files = existsSync(folder()) ? await readdir(folder()) : [];
  return files.flatMap((file) => (file.endsWith('.json') ? file.slice(0, -'.json'.length) : [])).sort();
}

export async function savedHostLists(): Promise<HostListSummary[]> {
  return Promise.all(
    (await savedListNames()).map((name) =>
      loadHostList(name).then(
        ({ hosts }) => ({ name, hostCount: hosts.length }),
        (error: unknown) => ({ name, problem: messageOf(error) }),
      ),
    ),
  );
}
