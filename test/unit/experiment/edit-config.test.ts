import fc from 'fast-check';
import protobuf from 'protobufjs/light.js';
import { describe, expect, test } from 'vitest';
import { editConfig } from '../../../src-main/experiment/edit-config.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { isDuration, messageTypeOf, snakeName } from '../../../src-main/experiment/syntax/fields.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import { fromProtoJson, fromText, toProtoJson, typeOf } from '../../../src-shared/wire/reflection.ts';
import { configFrom, examples } from './configs.ts';

const text = `# Title
group_size: 0x2  # two

traffic_patterns {
  # The load.
  closed_loop_max_outstanding: 8  # deep
  explicit_traffic {
    flows { initiator: 0 target: 1 }  # first
    bidirectional: true
  }
}
`;
const pattern = ['traffic_patterns', 0];
const flows = [...pattern, 'explicit_traffic', 'flows'];

describe('an edit changes only what it must', () => {
  test.each([
    ['sets a scalar', ['group_size'], 3, '0x2', '3'],
    ['leaves an equal value as it is spelled', ['group_size'], 2, '0x2', '0x2'],
    [
      'adds a field on its own line',
      [...pattern, 'connection_type'],
      1,
      '  }\n}',
      '  }\n  connection_type: CONNECTION_TYPE_RC\n}',
    ],
    ['adds to a one-line message', [...flows, 0, 'repeat'], 4, 'target: 1', 'target: 1 repeat: 4'],
    [
      'adds an item after its like',
      [...flows, 1],
      { initiator: 1, target: 0 },
      '# first',
      '# first\n    flows { initiator: 1 target: 0 }',
    ],
    ['removes a line', [...pattern, 'explicit_traffic', 'bidirectional'], null, '    bidirectional: true\n', ''],
    ['keeps the comment beside a removed field', ['group_size'], null, 'group_size: 0x2  #', '#'],
    ['sets a whole message field by field', [...flows, 0], { target: 5 }, 'initiator: 0 target: 1', 'target: 5'],
    ['escapes text', ['description'], 'a "b"\n', '\n}\n', '\n}\ndescription: "a \\"b\\"\\n"\n'],
    [
      'switches a oneof',
      [...pattern, 'open_loop_parameters', 'offered_load_gbps'],
      2.5,
      'closed_loop_max_outstanding: 8  # deep',
      '# deep\n  open_loop_parameters { offered_load_gbps: 2.5 }',
    ],
    [
      'makes the messages on the way',
      [...pattern, 'traffic_characteristics', 'experiment_time', 'seconds'],
      5,
      '  }\n}',
      '  }\n  traffic_characteristics {\n    experiment_time { seconds: 5 }\n  }\n}',
    ],
  ])('%s', (_, path, value, before, after) => {
    const expected = text.replace(before, after);
    expect(editConfig(text, [{ path, value }])).toBe(expected);
    expect(editConfig(text.replaceAll('\n', '\r\n'), [{ path, value }])).toBe(expected.replaceAll('\n', '\r\n'));
  });

  test('keeps JSON as JSON', () => {
    const json = '{\n  "trafficPatterns": [{ "incastTraffic": { "rest": "2s" } }],\n  "description": "x"\n}\n';
    const edited = editConfig(json, [
      { path: [...pattern, 'incast_traffic', 'rest', 'nanos'], value: 5e8 },
      { path: ['description'], value: null },
      { path: ['group_size'], value: 2 },
    ]);
    expect(edited).toBe('{\n  "trafficPatterns": [{ "incastTraffic": { "rest": "2.500s" } }],\n  "groupSize": 2\n}\n');
  });
});

test('a value that does not suit its field stays one value, and is refused in place', () => {
  const { diagnostics } = readConfig(editConfig(examples[0].text, [{ path: ['group_size'], value: '2 } x {' }]));
  expect(diagnostics).toMatchObject([{ path: ['group_size'], message: expect.stringMatching(/whole number/) }]);
});

test('refuses an unknown path, a gap in a list, and a text with an open bracket', () => {
  expect(() => editConfig(text, [{ path: ['colour'], value: 1 }])).toThrow(/no field 'colour'/);
  expect(() => editConfig(text, [{ path: [...flows, 2], value: {} }])).toThrow(/no item 2/);
  expect(() => editConfig('traffic_patterns {', [{ path: ['group_size'], value: 1 }])).toThrow(/syntax error/);
});

type Draw = (below: number) => number;

function someItem(field, draw: Draw) {
  const type = messageTypeOf(field);
  if (isDuration(type)) return { seconds: draw(3), nanos: draw(2) * 250 };
  if (type) {
    const message = {};
    for (const inner of type.fieldsArray) if (draw(2)) put(message, inner, someValue(inner, draw));
    return message;
  }
  if (field.resolvedType instanceof protobuf.Enum) {
    const values = Object.values(field.resolvedType.values);
    return values[draw(values.length)];
  }
  if (field.type === 'string') return ['', 'é "x" \\ # {', 'a\nb', 'word'][draw(4)];
  return field.type === 'bool' ? draw(2) === 1 : draw(9) * (field.type === 'double' ? 1e-7 : 1);
}

function someValue(field, draw: Draw) {
  if (!field.map && !field.repeated) return someItem(field, draw);
  const items = Array.from({ length: draw(3) }, () => someItem(field, draw));
  return field.map ? Object.fromEntries(items.map((item) => [draw(3), item])) : items;
}

function put(message, field, value) {
  if (value !== null) for (const { name } of field.partOf?.fieldsArray ?? []) delete message[name];
  message[field.name] = value ?? undefined;
}

/** Draws an edit, and makes the same change to the plain message. */
function someEdit(message, type, draw: Draw) {
  const written = type.fieldsArray.filter(
    (field) => messageTypeOf(field) && Object.keys(message[field.name] ?? {}).length > 0,
  );
  const choices = written.length > 0 && draw(4) ? written : type.fieldsArray;
  const field = choices[draw(choices.length)];
  const inner = messageTypeOf(field);
  const path: (string | number)[] = [snakeName(field)];
  let set = (value) => put(message, field, value);
  let current = message[field.name];
  const isItem = (field.map || field.repeated) && draw(5) > 0;
  if (isItem) {
    const all = (message[field.name] ??= field.map ? {} : []);
    const key = field.map ? draw(3) : draw(3) && all.length > 0 ? draw(all.length) : all.length;
    path.push(key);
    current = all[key];
    set = (value) => (value !== null ? (all[key] = value) : field.map ? delete all[key] : all.splice(key, 1));
  }
  if (inner && (isItem || !field.repeated) && draw(4)) {
    const child = current ?? {};
    const edit = someEdit(child, inner, draw);
    if (edit.value !== null) set(child);
    return { path: [...path, ...edit.path], value: edit.value };
  }
  const value = draw(3) ? (isItem ? someItem : someValue)(field, draw) : null;
  set(structuredClone(value));
  return { path, value };
}

test('after any edits, protobufjs reads the edited value, and comments outside messages are all there', () => {
  const sources = examples.flatMap(({ text }) => {
    const json = toProtoJson('Experiment', configFrom(text));
    const bare = text.replace(/ *#.*/g, '');
    const punctuated = bare.replace(/(: \w+|\})(?=\s)/g, '$1,');
    const squeezed = bare.replace(/\s*([{}:])\s*/g, '$1').replace(/\s+/g, ' ');
    return [
      text,
      text.replaceAll('\n', '\r\n'),
      punctuated,
      squeezed,
      JSON.stringify(json),
      JSON.stringify(json, null, '\t'),
    ];
  });
  const read = (source) =>
    source.startsWith('{') ? fromProtoJson('Experiment', JSON.parse(source)) : fromText('Experiment', source);
  fc.assert(
    fc.property(
      fc.constantFrom(...sources, '', '# empty', '{}'),
      fc.noBias(fc.infiniteStream(fc.nat(1e6))),
      (source, numbers) => {
        const draw = (below) => numbers.next().value % below;
        const model = read(source);
        let edited = source;
        for (let step = 0; step < 6; step++) {
          const edit = someEdit(model, typeOf('Experiment'), draw);
          const before = edited;
          edited = editConfig(before, [edit]);
          expect(read(edited), `${JSON.stringify(edit)}\n${before}\n${edited}`).toEqual(create('Experiment', model));
        }
        expect(readConfig(edited).draft ?? read('')).toEqual(read(edited));
        for (const comment of source.match(/^#.*/gm) ?? []) expect(edited).toContain(comment);
      },
    ),
    { seed: 5, numRuns: 400 },
  );
});
