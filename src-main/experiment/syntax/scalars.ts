// protobufjs judges every value. This file hands them over one at a time, and words the refusals.
import protojson from 'protobufjs/ext/protojson.js';
import textformat from 'protobufjs/ext/textformat.js';
import protobuf from 'protobufjs/light.js';
import { readBytes } from '../../../src-shared/common/quantities.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import type { Format } from './tree.ts';
import { closestName, oneOf, quoted } from './wording.ts';

export type Scalar = string | number | boolean;

export interface Reading {
  /** With an error, a stand-in that lets the other checks go on. */
  value: Scalar;
  /** Reads on from the field's name. */
  error?: string;
  /** The stand-in is very likely what was meant. */
  guessed?: boolean;
  warning?: string;
}

const INTEGER_RANGES: Record<string, readonly [number, number]> = {
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
  fixed32: [0, 2 ** 32 - 1],
  int64: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  uint64: [0, Number.MAX_SAFE_INTEGER],
};

/** A message with one field of each scalar type, named after it. */
const holder = protobuf.Type.fromJSON('Holder', {
  fields: Object.fromEntries(
    [...Object.keys(INTEGER_RANGES), 'double', 'float', 'bool', 'string'].map((type, index) => [
      type,
      { type, id: index + 1 },
    ]),
  ),
});
new protobuf.Root().add(holder);

function parse(type: string, text: string, format: Format): Scalar | undefined {
  try {
    const message =
      format === 'text'
        ? textformat.fromText(holder, `${type}: ${text}`)
        : protojson.fromJson(holder, { [type]: JSON.parse(text) as unknown });
    const value = (message as unknown as Record<string, Scalar | object>)[type];
    return typeof value === 'object' ? Number(value) : value;
  } catch {
    return undefined;
  }
}

function readEnum({ values, valuesById }: protobuf.Enum, text: string, format: Format): Reading {
  const name = format === 'text' ? text : parse('string', text, format);
  const value = typeof name === 'string' && Object.hasOwn(values, name) ? values[name] : parse('int32', text, format);
  if (typeof value === 'number' && value in valuesById) return { value };
  const names = Object.keys(values).filter((one) => !one.endsWith('_UNKNOWN'));
  const meant = closestName(text, names);
  const refusal = `cannot be ${quoted(text)}.`;
  if (!meant) return { value: 0, error: `${refusal} Choose ${oneOf(names)}.` };
  const spelling = format === 'json' ? `"${meant}"` : `${meant}${/^["']/.test(text) ? ', without quotes' : ''}`;
  return { value: values[meant] ?? 0, guessed: true, error: `${refusal} Did you mean ${spelling}?` };
}

function numberAdvice(field: protobuf.Field, text: string): string {
  if (/^["']-?\d+["']$/.test(text)) return ' Leave out the quotes.';
  if (text.includes(',') && field.repeated) return ' Put a list in square brackets.';
  if (/\d[,_ ]\d/.test(text)) return " Write digits with no separators, and '.' before a fraction.";
  if (/^[\d.]+e\+?\d+$/i.test(text)) return ' Write all its digits.';
  return /^[\d.]+ ?\p{L}[\p{L} /]*$/u.test(text) ? ' Write it without a unit.' : '';
}

function holdsBytes({ name, parent }: protobuf.Field): boolean {
  return parent?.name === 'SizeDistributionParams' || /^(opSize|inlineThreshold|messageSizes)$|Bytes$/.test(name);
}

/** A size such as 64K, in digits. */
function inDigits(field: protobuf.Field, text: string): string {
  const bare = text.replace(/^"(.*)"$/, '$1');
  return holdsBytes(field) && /^[\d.]+ ?[kmgb]i?b?$/i.test(bare) ? String(readBytes(bare) ?? text) : text;
}

function readNumber(field: protobuf.Field, text: string, format: Format): Reading {
  const value = parse(field.type, text, format);
  const range = INTEGER_RANGES[field.type];
  if (typeof value === 'number' && (range ? Number.isSafeInteger(value) : Number.isFinite(value))) {
    const octal = /^-?0\d/.test(text) && value !== Number(text);
    return octal ? { value, warning: `is ${value}, because a leading 0 makes ${quoted(text)} octal.` } : { value };
  }
  if (range && /^"?-?(?:[1-9]\d*|0x[\da-f]+)"?$/i.test(text) && (format === 'json' || !text.includes('"'))) {
    const [least, most] = range.map(formatCount);
    return { value: 0, error: `is out of range: ${quoted(text)} is not between ${least} and ${most}.` };
  }
  const kind = range ? 'a whole number' : 'a finite number';
  return { value: 0, error: `needs ${kind}, not ${quoted(text)}.${numberAdvice(field, text)}` };
}

export function readString(text: string, format: Format): Reading {
  const value = parse('string', text, format);
  if (value !== undefined) return { value };
  if (!(format === 'json' ? /^"/ : /^["']/).test(text)) {
    return { value: '', error: `needs text in straight double quotes, not ${quoted(text)}.` };
  }
  const advice = text.includes('\\') ? ', and write each backslash as \\\\' : '';
  return { value: '', error: `has text that cannot be read. Close its quotes on the same line${advice}.` };
}

/** An acceptance's spec is written as people write it, with 400G or Gen5 x16 out of quotes. */
function standsBare({ parent }: protobuf.Field, text: string): boolean {
  return parent?.name === 'SpecFile' && !/["'“”‘’„]/.test(text);
}

export function readScalar(field: protobuf.Field, text: string, format: Format): Reading {
  if (field.resolvedType instanceof protobuf.Enum) return readEnum(field.resolvedType, text, format);
  if (field.type === 'string') return standsBare(field, text) ? { value: text } : readString(text, format);
  if (field.type !== 'bool') return readNumber(field, inDigits(field, text), format);
  const value = parse('bool', text, format);
  return value === undefined ? { value: true, error: `needs true or false, not ${quoted(text)}.` } : { value };
}

/** ProtoJSON writes durations and timestamps as strings. */
export function readJsonString(type: protobuf.Type, text: string): object | undefined {
  try {
    return text.startsWith('"') ? protojson.fromJson(type, JSON.parse(text) as unknown) : undefined;
  } catch {
    return undefined;
  }
}
