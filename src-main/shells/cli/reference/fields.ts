// The reference of a kind of file, from the comments in its schema.
import protobuf from 'protobufjs/light.js';
import { fullNames } from '../../../../src-shared/wire/generated/messages.ts';
import schemaJson from '../../../../src-shared/wire/generated/schema-with-help.json';
import { isDuration, messageTypeOf, snakeName } from '../../../experiment/syntax/fields.ts';
import { code, markdownTable } from './markdown.ts';

type MessageName = keyof typeof fullNames;

const schema = protobuf.Root.fromJSON(schemaJson as protobuf.INamespace).resolveAll();

function typeNameOf(field: protobuf.Field): string {
  const name = field.resolvedType?.name ?? field.type;
  if (field instanceof protobuf.MapField) return `${field.keyType} to ${name}`;
  return field.repeated ? `list of ${name}` : name;
}

function meaningOf(field: protobuf.Field): string {
  const others = field.partOf?.fieldsArray.filter((other) => other !== field).map((other) => code(snakeName(other)));
  return `${field.comment ?? ''}${others?.length ? ` Not with ${others.join(', ')}.` : ''}`;
}

function sectionOf(type: protobuf.Type | protobuf.Enum): string[] {
  const table =
    type instanceof protobuf.Type
      ? markdownTable(
          ['Field', 'Type', 'Meaning'],
          type.fieldsArray.map((field) => [code(snakeName(field)), typeNameOf(field), meaningOf(field)]),
        )
      : markdownTable(
          ['Value', 'Meaning'],
          Object.keys(type.values)
            .filter((name) => !/_(UNKNOWN|UNSPECIFIED)$/.test(name))
            .map((name) => [code(name), type.comments[name] ?? '']),
        );
  return [`### ${type.name}`, ...(type.comment ? [type.comment.replaceAll(/\s+/g, ' ')] : []), ...table];
}

/** `elsewhere` are the messages that have a reference of their own. */
export function fieldsReference(title: string, top: MessageName, elsewhere: readonly MessageName[]): string[] {
  const passedOver = new Set<unknown>(elsewhere.map((name) => schema.lookupType(fullNames[name])));
  const reached = new Set<protobuf.Type | protobuf.Enum>([schema.lookupType(fullNames[top])]);
  // A set's iterator also visits what is added meanwhile.
  for (const type of reached) {
    for (const field of type instanceof protobuf.Type ? type.fieldsArray : []) {
      const inner = field.resolvedType;
      if (inner && !passedOver.has(inner) && !isDuration(messageTypeOf(field))) reached.add(inner);
    }
  }
  return [`## ${title}`, ...[...reached].flatMap(sectionOf)];
}
