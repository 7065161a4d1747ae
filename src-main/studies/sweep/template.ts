// The config that a sweep or campaign file names as its start.
import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { describeDiagnostic } from '../../../src-shared/model/experiment/diagnostic.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import type { Place } from '../../experiment/checks/place.ts';
import { readSourceFile } from '../../experiment/config-file.ts';
import { kindOf } from '../../experiment/file-kind.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { readMessage } from '../../experiment/read-message.ts';

const MOST_NEIGHBOURS = 50;

export async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => null))?.isFile() ?? false;
}

/** Sweep files give the path from their repository's root, and sometimes wrongly. */
export function placesForTemplate(folder: string, named: string): string[] {
  const places = [resolve(named)];
  for (let from = folder; ; from = dirname(from)) {
    places.push(resolve(from, named));
    if (dirname(from) === from) return [...places, join(folder, basename(named))];
  }
}

async function configsBeside(folder: string): Promise<string> {
  const names = (await readdir(folder).catch(() => [])).filter((name) =>
    /\.(textpb|txtpb|pbtxt|textproto|json)$/.test(name),
  );
  const configs: string[] = [];
  for (const name of names.sort().slice(0, MOST_NEIGHBOURS)) {
    const source = (await isFile(join(folder, name))) ? await readSourceFile(join(folder, name)).catch(() => '') : '';
    if (readConfig(source).draft?.trafficPatterns.length) configs.push(name);
  }
  return configs.length > 0 ? ` Configs beside this file: ${listSome(configs, 8)}.` : '';
}

/** From the first of `places` that exists. Only its form is checked, since the caller may yet complete it. */
export async function loadTemplate(
  place: Place,
  { named, places, folder }: { named: string; places: readonly string[]; folder: string },
): Promise<Experiment | null> {
  const refuse = async (message: string, code?: 'file-missing'): Promise<null> => {
    place.error(message + (await configsBeside(folder)), code);
    return null;
  };
  if (named === '') return refuse('No config is named to start from.');
  const path = places[(await Promise.all(places.map(isFile))).indexOf(true)];
  if (path === undefined)
    return places.some(existsSync)
      ? refuse(`${named} is not a plain file.`)
      : refuse(`There is no file ${named}.`, 'file-missing');
  const source = await readSourceFile(path).catch((error: unknown) => place.error(messageOf(error)));
  if (!source) return null;
  const kind = kindOf(source);
  if (kind !== 'config') return refuse(`${path} is itself a ${kind} file, not a config.`);
  const { message, diagnostics } = readMessage('Experiment', source);
  for (const one of diagnostics) {
    place[one.severity === 'error' ? 'error' : 'warn'](describeDiagnostic(path, { ...one, severity: 'error' }));
  }
  return message;
}
