import { expect, test } from 'vitest';
import { snakeName } from '../../../src-main/experiment/syntax/fields.ts';
import { beyondVerbsMarks, fromLeaderConfig, toLeaderConfig } from '../../../src-main/experiment/verbsmarks.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import { configFields, configFrom, configText } from './configs.ts';
import { plantedSchema } from './planted-schema.ts';
import { released } from './released-configs.ts';

test('Experiment has every field and value of LeaderConfig, with the same name, number and shape', () => {
  const declared = (name) =>
    configFields(typeOf(name)).flatMap(({ field, path }) => {
      const type = field.resolvedType ? '' : field.type;
      const own = [
        path.join('.'),
        field.id,
        type,
        field.repeated,
        field.map,
        field.partOf && snakeName(field.partOf),
      ].join(' ');
      return [own, ...Object.entries(field.resolvedType?.values ?? {}).map((value) => `${own} ${value.join(' ')}`)];
    });
  expect(declared('Experiment')).toEqual(expect.arrayContaining(declared('LeaderConfig')));
});

test.each(released)('$name passes to VerbsMarks and back whole', ({ text }) => {
  const experiment = configFrom(text);
  expect(beyondVerbsMarks(experiment)).toEqual([]);
  expect(fromLeaderConfig(toLeaderConfig(experiment))).toEqual(experiment);
});

test('what VerbsMarks lacks is named once if it is used, and left out of its config', () => {
  const plain = configFrom(configText());
  const using = (plantedHosts, plantedDepth, opCode) => {
    const [pattern] = structuredClone(plain.trafficPatterns);
    Object.assign(pattern.trafficCharacteristics, { plantedDepth }).opRatio[0].opCode = opCode;
    return { ...plain, plantedHosts, trafficPatterns: [pattern, pattern] };
  };
  expect(beyondVerbsMarks(using([], 0, 3), plantedSchema())).toEqual([]);
  expect(beyondVerbsMarks(using(['a'], 4, 1999), plantedSchema())).toEqual([
    'op_code: RDMA_OP_PLANTED',
    'planted_depth',
    'planted_hosts',
  ]);
  expect(toLeaderConfig(using(['a'], 4, 3))).toEqual(toLeaderConfig(using([], 0, 3)));
});
