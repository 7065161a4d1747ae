// The config's fields and their help, read from the schema's JSON. protobufjs's own reflection needs eval.

import type { FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import schemaJson from '../../../src-shared/wire/generated/schema-with-help.json';

interface Declaration {
  fields?: Record<
    string,
    { type: string; rule?: string; keyType?: string; protoName?: string; comment?: string | null }
  >;
  oneofs?: Record<string, { oneof: string[] }>;
  values?: Record<string, number>;
  comments?: Record<string, string | null>;
  nested?: Record<string, Declaration>;
}

export interface EnumValue {
  name: string;
  number: number;
  help: string;
}

export interface SchemaField {
  /** As text format writes it. */
  name: string;
  /** As the values' objects have it. */
  key: string;
  type: string;
  shape: 'single' | 'list' | 'map';
  help: string;
  /** The members of its oneof, itself among them. */
  oneof: string[];
  /** Only for an enum. */
  values?: EnumValue[];
  /** Only for a message or a map. */
  fields?: SchemaField[];
}

const root = schemaJson as Declaration;

/** A type's name counts from the scope of its field, or from the nearest one around it that has such a type. */
function declarationOf(name: string, scope: readonly string[]): { declared?: Declaration; path: string[] } {
  const path = [...scope, ...name.split('.')];
  const declared = path.reduce<Declaration | undefined>((outer, step) => outer?.nested?.[step], root);
  return declared || scope.length === 0 ? { declared, path } : declarationOf(name, scope.slice(0, -1));
}

const oneLine = (comment: string | null | undefined): string => comment?.replaceAll(/\s+/g, ' ') ?? '';
const plain = (name: string, type: string, help = ''): SchemaField => ({
  name,
  key: name,
  type,
  help,
  shape: 'single',
  oneof: [],
});

const durationFields = [
  plain('seconds', 'int64', 'Whole seconds.'),
  plain('nanos', 'int32', 'Nanoseconds on top of the seconds, below 1,000,000,000.'),
];

function fieldsOf(message: readonly string[]): SchemaField[] {
  const { fields = {}, oneofs = {} } = declarationOf(message.join('.'), []).declared ?? {};
  const nameOf = (key: string): string => fields[key]?.protoName ?? key;
  return Object.entries(fields).map(([key, { type, rule, keyType, comment }]): SchemaField => {
    const { declared, path } = declarationOf(type, message);
    const oneof =
      Object.values(oneofs)
        .find((group) => group.oneof.includes(key))
        ?.oneof.map(nameOf) ?? [];
    const field: SchemaField = {
      name: nameOf(key),
      key,
      type: path.at(-1) ?? type,
      help: oneLine(comment),
      oneof,
      shape: rule === 'repeated' ? 'list' : 'single',
    };
    if (keyType) return { ...field, shape: 'map', fields: [plain('key', keyType), plain('value', type)] };
    if (type.endsWith('.Duration')) return { ...field, fields: durationFields };
    if (declared?.fields) return { ...field, fields: fieldsOf(path) };
    if (!declared?.values) return field;
    const values = Object.entries(declared.values).map(([name, number]) => ({
      name,
      number,
      help: oneLine(declared.comments?.[name]),
    }));
    return { ...field, values };
  });
}

export const configFields = fieldsOf(['verbslab', 'Experiment']);
export const campaignFields = fieldsOf(['verbslab', 'Campaign']);

/** The field that a path leads to. Indexes and a map's keys are passed over. */
export function fieldAt(path: FieldPath, topFields = configFields): SchemaField | undefined {
  let field: SchemaField | undefined;
  for (const step of path) {
    if (typeof step === 'number') continue;
    const inner = (field ? field.fields : topFields)?.find(({ name, key }) => step === name || step === key);
    if (!inner) return field?.shape === 'map' ? field : undefined;
    field = inner;
  }
  return field;
}
