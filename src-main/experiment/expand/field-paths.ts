// Any field of a config, named in a campaign file: finding it, reading a value for it, and setting it.
import type protobuf from 'protobufjs/light.js';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import type { ParameterValue } from '../../../src-shared/model/campaigns/record.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Duration } from '../../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import type { Place } from '../checks/place.ts';
import { bind } from '../syntax/bind.ts';
import { findField, isDuration, mapEntryType, messageTypeOf, snakeName } from '../syntax/fields.ts';
import { parseTree } from '../syntax/tree.ts';
import { closestName, oneOf, quoted } from '../syntax/wording.ts';

/** The fields that VerbsMarks lacks are numbered from here. */
const FIRST_OWN_FIELD = 1000;

type Message = Record<string, unknown>;

/** With no `index`, a list on the way stands for each of its members, and one at the end for the whole list. */
export interface PathStep {
  field: protobuf.Field;
  index?: number;
}

function pathsFrom(type: protobuf.Type): protobuf.Field[][] {
  return type.fieldsArray.flatMap((field) => {
    const inner = messageTypeOf(field);
    return [[field], ...(inner ? pathsFrom(inner).map((rest) => [field, ...rest]) : [])];
  });
}

/** A path may leave out its beginning, as long as only one field has the rest. */
export function resolveField(place: Place, text: string): PathStep[] | null {
  const refuse = (message: string): null => {
    place.error(message);
    return null;
  };
  const parts = text.split('.').map((part) => /^(\w+)(?:\[(\d{1,9})\])?$/.exec(part.trim()));
  const written = parts.flatMap((part) => (part ? { name: part[1] ?? '', index: part[2] } : []));
  if (written.length < parts.length) {
    return refuse(
      `${quoted(text)} is not a field. Write one such as "batch_size" or "traffic_patterns[0].connection_type".`,
    );
  }
  const all = pathsFrom(typeOf('Experiment'));
  const endsSo = (path: protobuf.Field[]) =>
    path.length >= written.length &&
    path
      .slice(-written.length)
      .every((field, at) => findField(field.parent as protobuf.Type, written[at]?.name ?? '') === field);
  const matches = all.filter(endsSo);
  // A field that is added to the schema must not make an earlier file's path unclear.
  const shared = matches.filter((fields) => fields.every(({ id }) => id < FIRST_OWN_FIELD));
  const likely = shared.length > 0 ? shared : matches;
  const [only, another] = likely;
  const path = matches.find(({ length }) => length === written.length) ?? (another ? undefined : only);
  const spelled = (fields: protobuf.Field[]) => fields.map(snakeName).join('.');
  if (!path && matches.length > 1) return refuse(`${quoted(text)} could be ${oneOf(likely.map(spelled))}. Say which.`);
  if (!path) {
    const lastNames = all.map((one) => spelled(one.slice(-1)));
    const meant = all[lastNames.indexOf(closestName(written.at(-1)?.name ?? '', lastNames) ?? '')];
    return refuse(`A config has no field ${quoted(text)}.${meant ? ` Did you mean ${spelled(meant)}?` : ''}`);
  }
  const steps = path.map((field, at): PathStep => {
    const index = written[at - (path.length - written.length)]?.index;
    return index === undefined ? { field } : { field, index: Number(index) };
  });
  const single = steps.find(({ field, index }) => index !== undefined && !field.repeated && !field.map);
  return single ? refuse(`${snakeName(single.field)} is not a list, so it takes no index.`) : steps;
}

/** Whether setting `later` would undo all that setting `earlier` did. */
export function covers(later: readonly PathStep[], earlier: readonly PathStep[]): boolean {
  return later.every(
    ({ field, index }, at) => field === earlier[at]?.field && (index === undefined || index === earlier[at].index),
  );
}

export interface FieldValue extends ParameterValue {
  value: unknown;
}

/** Reads what would follow the field's name in text format. A text field takes the text as it is. */
export function readValue(place: Place, { field, index }: PathStep, given: string): FieldValue | null {
  if (field.type === 'string') return { value: given, text: given, number: null };
  const isMapMember = field.map && index !== undefined;
  const [type, name] = isMapMember ? [mapEntryType(field), 'value'] : [field.parent as protobuf.Type, field.name];
  const tree = parseTree(`${name}: ${given}`);
  const { message, findings } = bind(tree, type);
  const bound = message[name];
  const members = field.repeated && index !== undefined ? (bound as unknown[]) : [bound];
  const complaint = findings.find(isError)?.message ?? tree.mistakes[0]?.message;
  if (complaint !== undefined || tree.root.entries.length !== 1 || members.length !== 1) {
    place.error(`${quoted(given)} does not suit ${snakeName(field)}: ${complaint ?? 'It must be one value.'}`);
    return null;
  }
  for (const warning of findings) place.warn(warning.message);
  const [value] = members;
  if (isDuration(messageTypeOf(field))) {
    const { seconds = 0, nanos = 0 } = value as Partial<Duration>;
    const number = (seconds * NS_PER_SECOND + nanos) / NS_PER_SECOND;
    return { value, text: `${number}s`, number };
  }
  if (typeof value === 'number' && !field.resolvedType) return { value, text: String(value), number: value };
  return { value, text: given.trim().replace(/\s+/g, ' '), number: null };
}

const isSet = (value: unknown): boolean => value !== undefined && value !== null;
const rivalsOf = (field: protobuf.Field): protobuf.Field[] =>
  field.partOf?.fieldsArray.filter((other) => other !== field) ?? [];

/** A shape has `iterations`, `bidirectional` and `qps_per_flow` too, and stands in for the traffic that a path names. */
function setInShape(shape: Message, [step]: readonly PathStep[], value: unknown): number {
  const field = step && findField(typeOf('ShapedTraffic'), step.field.name);
  return field ? setField(shape, [{ field }], value) : 0;
}

/** Returns in how many places it set the field. A member that is of another kind, such as another traffic, is passed over. */
export function setField(message: Message, [step, ...rest]: readonly PathStep[], value: unknown): number {
  if (!step) return 0;
  const { field, index } = step;
  if (rest.length > 0) {
    const rival = rivalsOf(field).find(({ name }) => isSet(message[name]));
    if (rival) return rival.name === 'shapedTraffic' ? setInShape(message[rival.name] as Message, rest, value) : 0;
    const all = (field.repeated ? (message[field.name] ?? []) : [(message[field.name] ??= {})]) as Message[];
    const members = index === undefined ? all : all.slice(index, index + 1);
    return members.reduce((count, member) => count + setField(member, rest, value), 0);
  }
  if (index === undefined) {
    for (const { name } of rivalsOf(field)) message[name] = undefined;
    message[field.name] = structuredClone(value);
    return 1;
  }
  const members = (message[field.name] ??= field.map ? {} : []) as Record<number, unknown>;
  if (!field.map && !(index in members)) return 0;
  members[index] = structuredClone(value);
  return 1;
}

/** Protocol Buffers' merge, except that `written` has only what a file gave, so that a 0 or false replaces too. */
export function layOver(message: Message, written: Message, type: protobuf.Type): void {
  for (const field of type.fieldsArray) {
    if (!Object.hasOwn(written, field.name)) continue;
    const [old, given] = [message[field.name], structuredClone(written[field.name])];
    const inner = messageTypeOf(field);
    for (const { name } of rivalsOf(field)) message[name] = undefined;
    if (field.repeated) message[field.name] = [...(old as unknown[]), ...(given as unknown[])];
    else if (field.map) message[field.name] = { ...(old as Message), ...(given as Message) };
    else if (inner && isSet(old)) layOver(old as Message, given as Message, inner);
    else message[field.name] = given;
  }
}
