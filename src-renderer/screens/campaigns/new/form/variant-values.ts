// A variant's values are texts in the config's own syntax. The form reads and writes them as people do.
import type { EditValue } from '../../../../../src-shared/model/experiment/diagnostic.ts';
import { bytes, gbps, type Notation, time, words } from '../../../../parts/experiment/notations.ts';
import { configFields, type SchemaField } from '../../../../parts/experiment/schema.ts';

const BYTE_FIELDS = ['mean', 'op_size', 'size_bytes', 'chunk_bytes', 'inline_threshold'];
/** Not within braces or brackets, where a comma is part of the value. */
const BETWEEN_VALUES = /[,;](?![^{[]*[}\]])/;

const everyField = (fields: SchemaField[]): SchemaField[] =>
  fields.flatMap((field) => [field, ...everyField(field.fields ?? [])]);

/** Only its type matters here, which fields of one name share. */
function fieldNamed(path: string): SchemaField | undefined {
  const last = path.split('.').at(-1);
  return everyField(configFields).find(({ name, key }) => last === name || last === key);
}

function ofNumbers(numbers: Notation<number>): Notation<string> {
  return {
    write: (value) => (/^\d+$/.test(value) ? numbers.write(Number(value)) : value),
    read: (text) => (numbers.read(text) as number | undefined)?.toString(),
    advice: numbers.advice,
  };
}

const times: Notation<string> = {
  write(value) {
    const [, seconds = 0, nanos = 0] = /^{\s*(?:seconds: (\d+))?\s*(?:nanos: (\d+))?\s*}$/.exec(value) ?? [];
    return seconds || nanos ? time.write({ seconds: Number(seconds), nanos: Number(nanos) }) : value;
  },
  read(text) {
    const duration = time.read(text);
    if (duration === undefined) return text.startsWith('{') ? text : undefined;
    const parts = Object.entries(duration).flatMap(([name, part]) => (part ? `${name}: ${part as number}` : []));
    return `{ ${parts.join(' ')} }`;
  },
  advice: time.advice,
};

/** RDMA_OP_WRITE is "write": an enum's names without the words that they all begin with. */
function ofEnum(values: readonly string[]): Notation<string> {
  const [first = ''] = values;
  let prefix = first.slice(0, first.lastIndexOf('_') + 1);
  while (!values.every((name) => name.startsWith(prefix))) prefix = prefix.replace(/[^_]*_$/, '');
  const short = (name: string): string => name.slice(prefix.length).toLowerCase();
  return {
    write: (value) => (values.includes(value) ? short(value) : value),
    read(text) {
      const wanted = text.toUpperCase().replaceAll(/[\s-]+/g, '_');
      return values.find((name) => name === wanted || name === prefix + wanted);
    },
    advice: `Choose from ${values.map(short).join(', ')}.`,
  };
}

export function valueNotation(path: string): Notation<string> {
  const { name = '', type, values } = fieldNamed(path) ?? {};
  // The values without help are the ones that mean "not set".
  if (values) return ofEnum(values.filter(({ help }) => help).map((value) => value.name));
  if (type === 'Duration') return times;
  if (name === 'offered_load_gbps') return ofNumbers(gbps);
  return BYTE_FIELDS.includes(name) ? ofNumbers(bytes) : words;
}

/** `1K..8M` doubles, and always has its end, as in `bw -s`. */
function valuesIn(item: string, one: Notation<string>): (EditValue | undefined)[] {
  const ends = item.split('..').map((end) => one.read(end.trim()));
  const [first = 0, last = 0] = ends.map(Number);
  if (ends.length === 1) return ends;
  if (ends.length > 2 || !(first > 0 && last >= first && last <= Number.MAX_SAFE_INTEGER)) return [undefined];
  const values: string[] = [];
  for (let value = first; value < last; value *= 2) values.push(String(value));
  return [...values, String(last)];
}

export function valuesNotation(path: string): Notation<string[]> {
  const one = valueNotation(path);
  return {
    write: (values) => values.map((value) => one.write(value)).join(', '),
    read(text) {
      const values = text.split(BETWEEN_VALUES).flatMap((item) => (item.trim() ? valuesIn(item, one) : []));
      return values.every((value) => value !== undefined) ? values : undefined;
    },
    advice: `${one.advice} Put commas between values. A range such as 1..64 doubles.`.trim(),
  };
}
