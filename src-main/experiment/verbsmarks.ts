// The edge between an experiment and VerbsMarks' LeaderConfig. The fields that they share have the same names.
import protobuf from 'protobufjs/light.js';
import { create, type Init } from '../../src-shared/wire/codec.ts';
import type { Experiment, LeaderConfig } from '../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { messageTypeOf, snakeName } from './syntax/fields.ts';

export function fromLeaderConfig(config: LeaderConfig | null): Experiment {
  return create('Experiment', config ?? {});
}

/** Leaves out the fields that VerbsMarks lacks. An enum's value that it lacks stands as its number, as proto3 allows. */
export function toLeaderConfig(experiment: Experiment): LeaderConfig {
  return create('LeaderConfig', experiment as Init<LeaderConfig>);
}

function* lacking(message: object, ours: protobuf.Type, theirs: protobuf.Type): Generator<string> {
  for (const field of ours.fieldsArray) {
    const value: unknown = Reflect.get(message, field.name);
    const twin = theirs.fields[field.name]?.resolve();
    const values: unknown[] = field.map ? Object.values(value ?? {}) : [value ?? []].flat();
    const given = field.repeated || field.map || field.partOf ? values : values.filter(Boolean);
    const [type, twinType] = [field.resolve().resolvedType, twin?.resolvedType];
    for (const one of given) {
      const inner = messageTypeOf(field);
      if (!twin) yield snakeName(field);
      else if (type === twinType) break;
      else if (inner && twinType instanceof protobuf.Type) yield* lacking(one as object, inner, twinType);
      else if (type instanceof protobuf.Enum && twinType instanceof protobuf.Enum && !twinType.valuesById[Number(one)])
        yield `${snakeName(field)}: ${type.valuesById[Number(one)]}`;
    }
  }
}

/** What followers would need and VerbsMarks lacks: each such field by its name, and each such value as `field: VALUE`. */
export function beyondVerbsMarks(experiment: Experiment, schema = typeOf('Experiment')): string[] {
  // The leader works out names and shapes. Only a shape's count has no place among listed flows.
  const trafficPatterns = experiment.trafficPatterns.map((pattern) =>
    pattern.shapedTraffic?.iterations && !pattern.shapedTraffic.pingPong
      ? pattern
      : { ...pattern, shapedTraffic: undefined },
  );
  return [...new Set(lacking({ ...experiment, trafficPatterns, followerNames: [] }, schema, typeOf('LeaderConfig')))];
}
