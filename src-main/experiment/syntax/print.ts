// Writes the values of an edit in a file's own format.

import protojson from 'protobufjs/ext/protojson.js';
import protobuf from 'protobufjs/light.js';
import type { EditValue } from '../../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { findField, isDuration, mapEntryType, messageTypeOf, snakeName } from './fields.ts';
import { holdsFollowers } from './follower-names.ts';
import type { Format } from './tree.ts';
import { quoted } from './wording.ts';

export interface Style {
  /** By id, in a text that names its hosts. */
  followerNames?: readonly string[];
  format: Format;
  snakeCase: boolean;
  /** One level of indentation. */
  step: string;
}

/** Text whose line breaks are '\n', to be indented as a whole. With `inline` it has none. */
export type Printer = (inline: boolean) => string;

const SHORT_LINE = 60;

export function fieldNamed(type: protobuf.Type, name: string | number | undefined): protobuf.Field {
  const field = findField(type, String(name));
  if (!field) throw inputError(`${type.name} has no field ${quoted(String(name))}.`);
  return field;
}

export function asList(value: EditValue, field: protobuf.Field): readonly EditValue[] {
  if (Array.isArray(value)) return value as readonly EditValue[];
  throw inputError(`${snakeName(field)} needs a list.`);
}

/** An object's members, without the absent ones. */
export function asPairs(value: EditValue, field: protobuf.Field): [string, EditValue][] {
  if (typeof value !== 'object' || Array.isArray(value)) throw inputError(`${snakeName(field)} needs an object.`);
  return Object.entries(value).filter((pair): pair is [string, EditValue] => pair[1] !== null && pair[1] !== undefined);
}

/** A value that does not suit its field is still written as one token, for the reader to refuse in place. */
export function printScalar(field: protobuf.Field, value: EditValue, { format, followerNames }: Style): string {
  if (typeof value === 'object') throw inputError(`${snakeName(field)} needs a plain value.`);
  const host = holdsFollowers(field) && (typeof value === 'number' ? followerNames?.[value] : value);
  if (typeof host === 'string' && !/^\d+$/.test(host)) return JSON.stringify(host);
  const names = field.resolvedType instanceof protobuf.Enum ? field.resolvedType.valuesById : undefined;
  const spelled = typeof value === 'number' ? (names?.[value] ?? value) : value;
  const text = String(spelled);
  const isBare = format === 'text' ? /^[\w.+-]+$/.test(text) : typeof spelled === 'boolean' || Number.isFinite(spelled);
  return isBare && field.type !== 'string' ? text : JSON.stringify(text);
}

function bracketed(brackets: '{}' | '[]', members: readonly Printer[], style: Style, inline: boolean): string {
  if (members.length === 0) return brackets;
  const comma = brackets === '[]' || style.format === 'json' ? ',' : '';
  const pad = brackets === '{}' ? ' ' : '';
  const line = members.map((print) => print(true)).join(`${comma} `);
  const isSimple = !line.includes('{') && (line.length <= SHORT_LINE || brackets === '[]');
  if (inline || isSimple) return `${brackets[0]}${pad}${line}${pad}${brackets[1]}`;
  const body = members.map((print) => `\n${print(false)}`).join(comma);
  return `${brackets[0]}${body.replaceAll('\n', `\n${style.step}`)}\n${brackets[1]}`;
}

function jsonDuration(type: protobuf.Type, pairs: [string, EditValue][]): string | undefined {
  const duration = Object.fromEntries(pairs);
  // What a duration's string cannot hold stays an object, for the checks to refuse.
  const fits = pairs.every(([, part]) => Number.isSafeInteger(part) && Number(part) >= 0 && Number(part) < 1e9);
  return fits ? JSON.stringify(protojson.toJson(type, duration)) : undefined;
}

function printMessage(type: protobuf.Type, pairs: [string, EditValue][], style: Style): Printer {
  const entries = pairs.flatMap(([name, value]) => printField(fieldNamed(type, name), value, style));
  const duration = style.format === 'json' && isDuration(type) ? jsonDuration(type, pairs) : undefined;
  return (inline) => duration ?? bracketed('{}', entries, style, inline);
}

/** One value of a field: for a repeated field, one item. */
export function printValue(field: protobuf.Field, value: EditValue, style: Style): Printer {
  const type = messageTypeOf(field);
  if (type) return printMessage(type, asPairs(value, field), style);
  const text = printScalar(field, value, style);
  return () => text;
}

export function printEntry(field: protobuf.Field, value: Printer, { format, snakeCase }: Style): Printer {
  const name = snakeCase ? snakeName(field) : field.name;
  return (inline) => {
    const text = value(inline);
    return format === 'json' ? `"${name}": ${text}` : `${name}${text.startsWith('{') ? '' : ':'} ${text}`;
  };
}

/** One member of a map: `"key": value` in JSON, and `{ key: ... value: ... }` in text format. */
export function printMapMember(field: protobuf.Field, key: string, value: EditValue, style: Style): Printer {
  if (style.format === 'json') return () => `${JSON.stringify(key)}: ${printScalar(field, value, style)}`;
  return printMessage(mapEntryType(field), Object.entries({ key, value }), style);
}

/** The entries that give a field its whole value. An empty list or map needs none. */
export function printField(field: protobuf.Field, value: EditValue, style: Style): Printer[] {
  if (!field.map && !field.repeated) return [printEntry(field, printValue(field, value, style), style)];
  const members = field.map
    ? asPairs(value, field).map(([key, item]) => printMapMember(field, key, item, style))
    : asList(value, field).map((item) => printValue(field, item, style));
  if (members.length === 0) return [];
  if (style.format === 'text' && (field.map || messageTypeOf(field))) {
    return members.map((member) => printEntry(field, member, style));
  }
  return [printEntry(field, (inline) => bracketed(field.map ? '{}' : '[]', members, style, inline), style)];
}
