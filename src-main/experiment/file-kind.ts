// Tells configs, sweep files, campaign files and acceptance specs apart by what they hold.
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { decodeText } from '../storage/decode-text.ts';
import { limits } from './limits.ts';
import { findField } from './syntax/fields.ts';
import { parseTree } from './syntax/tree.ts';

const messages = { config: 'Experiment', sweep: 'ExperimentConfig', campaign: 'Campaign', spec: 'SpecFile' } as const;

export type FileKind = keyof typeof messages;

/** The kind that knows most of a file's top-level names. In doubt, a config. */
export function kindByNames(names: readonly string[]): FileKind {
  const distinct = [...new Set(names)].filter((name) => name !== 'name');
  const known = (kind: FileKind) => distinct.filter((name) => findField(typeOf(messages[kind]), name)).length;
  return (Object.keys(messages) as FileKind[]).reduce((best, kind) => (known(kind) > known(best) ? kind : best));
}

export function topNamesOf(source: Uint8Array | string): string[] {
  if (source.length > limits.fileBytes) return [];
  const { root } = parseTree(typeof source === 'string' ? source : decodeText(source));
  return root.entries.map(({ name }) => name);
}

export function kindOf(source: Uint8Array | string): FileKind {
  return kindByNames(topNamesOf(source));
}
