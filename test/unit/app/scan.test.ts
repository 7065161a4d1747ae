import { expect, test } from 'vitest';
import { surroundings } from '../../../src-renderer/parts/experiment/editor/scan.ts';

test.each([
  ['', 'group_size'],
  ['traffic_patterns { explicit_traffic { flows { target: 1 } } ', 'connection_type'],
  ['description: "}" traffic_patterns: < # }\n explicit_traffic { flows: [{}, { ', 'repeat'],
  ['{ "trafficPatterns": [{ "incastTraffic": { "sinks": [0], "rest": { ', 'nanos'],
])('after %j, the field %s is on offer', (before, name) => {
  expect(surroundings(before).fields.map((field) => field.name)).toContain(name);
});

test('knows where a value is due, and where nothing should be offered', () => {
  expect(surroundings('traffic_patterns { connection_type: ').valueOf?.type).toBe('Transport');
  expect(surroundings('group_size: 2 ').valueOf).toBeUndefined();
  expect(surroundings('no_such_field { ').fields).toEqual([]);
  expect(['# a ', 'description: "a ', '# a\n'].map((before) => surroundings(before).isInProse)).toEqual([
    true,
    true,
    false,
  ]);
});
