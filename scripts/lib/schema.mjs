// Turns the .proto files into protobufjs reflection data, and the types and codecs of plain messages.
// pbjs's own types make every field optional and describe class instances, which do not survive cloning.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.mjs';
import { filesUnder, whenChanged } from './stamps.mjs';
import { WIRE_TYPES, wireCodeFor } from './wire-code.mjs';

const output = join(root, 'src-shared', 'wire', 'generated');
const scalars = { string: 'string', bool: 'boolean', bytes: 'Uint8Array' };

function declarationsIn(namespace) {
  return namespace.nestedArray.flatMap((item) => [item, ...(item.nestedArray ? declarationsIn(item) : [])]);
}

// A nested message is named after its parent only where its own name is taken twice.
function namer(declarations) {
  const isUnique = (item) => declarations.filter((other) => other.name === item.name).length === 1;
  return (item) => (isUnique(item) ? item.name : `${item.parent.name}${item.name}`);
}

function fieldLine(field, nameOf) {
  const type = field.resolvedType ? nameOf(field.resolvedType) : (scalars[field.type] ?? 'number');
  if (field.map) return `  ${field.name}: Record<string, ${type}>;`;
  if (field.repeated) return `  ${field.name}: ${type}[];`;
  if (field.partOf) return `  ${field.name}?: ${type};`;
  return `  ${field.name}: ${type}${field.resolvedType?.fields ? ' | null' : ''};`;
}

function typeScriptFor(declarations, messages, nameOf) {
  return [
    ...declarations
      .filter((item) => item.values)
      .flatMap((item) => [
        `export const ${item.name} = ${JSON.stringify({ ...item.values })} as const;`,
        `export type ${item.name} = (typeof ${item.name})[keyof typeof ${item.name}];`,
      ]),
    ...messages.flatMap((item) => [
      `export interface ${nameOf(item)} {`,
      ...item.fieldsArray.map((field) => fieldLine(field, nameOf)),
      '}',
    ]),
    `export interface Messages { ${messages.map((item) => `${nameOf(item)}: ${nameOf(item)};`).join(' ')} }`,
    `export const fullNames = ${JSON.stringify(Object.fromEntries(messages.map((item) => [nameOf(item), item.fullName])))};`,
    '',
  ].join('\n');
}

export async function generateSchema() {
  const sources = filesUnder('proto').filter((file) => file.endsWith('.proto'));
  const outputs = ['schema.json', 'schema-with-help.json', 'messages.ts', 'wire.js', 'wire.d.ts'].map((name) =>
    join(output, name),
  );
  const inputs = [...sources, 'scripts/lib/schema.mjs', 'scripts/lib/wire-code.mjs'];
  await whenChanged('schema', { inputs, outputs }, async () => {
    const { default: protobuf } = await import('protobufjs');
    const schema = new protobuf.Root();
    schema.resolvePath = (_from, path) =>
      path.startsWith('google/protobuf/') || sources.includes(path) ? path : join(root, 'proto', path);
    schema.loadSync(sources, { alternateCommentMode: true }).resolveAll();
    mkdirSync(output, { recursive: true });
    writeFileSync(outputs[0], JSON.stringify(schema.toJSON()));
    writeFileSync(outputs[1], JSON.stringify(schema.toJSON({ keepComments: true })));
    const declarations = declarationsIn(schema).filter((item) => item.fields ?? item.values);
    const [messages, nameOf] = [declarations.filter((item) => item.fields), namer(declarations)];
    writeFileSync(outputs[2], typeScriptFor(declarations, messages, nameOf));
    writeFileSync(outputs[3], wireCodeFor(messages, nameOf));
    writeFileSync(outputs[4], WIRE_TYPES);
  });
}
