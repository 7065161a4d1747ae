// A config may name a host wherever it gives a follower's id.
import type protobuf from 'protobufjs/light.js';
import { readString } from './scalars.ts';
import type { Format } from './tree.ts';

const FOLLOWER_FIELDS = new Set(['initiator', 'target', 'initiators', 'participant', 'sinks', 'followerId']);

export function holdsFollowers({ name, type }: protobuf.Field): boolean {
  return type === 'int32' && FOLLOWER_FIELDS.has(name);
}

/** Text in quotes, unless it is a number, which ProtoJSON may quote. */
export function followerNameIn(text: string, format: Format): string | undefined {
  if (!/^["']/.test(text)) return undefined;
  const { value, error } = readString(text, format);
  return error || /^-?\d*$/.test(String(value)) ? undefined : String(value);
}
