import { join } from 'node:path';
import protobuf from 'protobufjs';
import { expect, it } from 'vitest';
import { create } from '../../../src-shared/wire/codec.ts';
import { fromStatus, fromWire, toStatus } from '../../../src-shared/wire/status.ts';
import { projectRoot } from '../../support/cli.ts';
import { releasedSchema, schemaOf } from '../../support/released-wire.ts';

const layoutOf = ({ repeated, keyType, resolvedType, type }) => [
  repeated,
  keyType,
  resolvedType?.constructor.name ?? type,
];

it('keeps each call and field of 0.1.0 as it is on the wire, or reserves its number', () => {
  const service = schemaOf(join(projectRoot, 'proto/verbslab.proto')).lookupService('verbslab.VerbsLab');
  const retired = [];
  function compare(released, ours) {
    if (released instanceof protobuf.Enum) return expect(ours.values).toMatchObject(released.values);
    for (const field of released.fieldsArray) {
      const twin = ours.fieldsById[field.id];
      if (!twin) retired.push([field.name, ours.isReservedId(field.id)]);
      else expect([twin.name, ...layoutOf(twin)]).toEqual([field.name, ...layoutOf(field)]);
      if (twin && field.resolvedType) compare(field.resolvedType, twin.resolvedType);
    }
  }
  for (const method of releasedSchema.lookupService('verbslab.VerbsLab').methodsArray) {
    const twin = service.methods[method.name];
    expect([twin.requestStream, twin.responseStream]).toEqual([method.requestStream, method.responseStream]);
    compare(method.resolvedRequestType, twin.resolvedRequestType);
    compare(method.resolvedResponseType, twin.resolvedResponseType);
  }
  expect(retired).toEqual([
    ['exchangeThroughLeader', true],
    ['meanIntervalNs', true],
  ]);
});

it("carries a problem's code, and calls one that came without it unstated", () => {
  const problem = { kind: 'fabric', code: 'path-mtu', message: 'is too narrow.', remedy: 'Widen it.' } as const;
  expect(fromStatus(create('Status', toStatus(problem)))).toEqual(problem);
  expect(fromWire(create('WireProblem', { kind: 'fabric', message: 'is old.' })).code).toBe('unstated');
  expect(fromStatus(create('Status', { code: 13, message: 'is foreign.' })).code).toBe('unstated');
});
