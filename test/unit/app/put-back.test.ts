import { expect, test } from 'vitest';
import { withPutBack } from '../../../src-main/app/hosts/host-list-editing.ts';

const taken = { name: 'n5', user: 'ops' };
const removal = [{ index: 1, host: taken }];

test('a host that was taken out goes back to its place, once', () => {
  const whole = withPutBack([{ name: 'n4' }, { name: 'n6' }], removal);
  expect(whole).toEqual([{ name: 'n4' }, taken, { name: 'n6' }]);
  expect(withPutBack(whole, removal)).toEqual(whole);
});

test('its settings are not dropped for another host that has taken its name', () => {
  expect(() => withPutBack([{ name: 'N5' }], removal)).toThrow('the list has another n5 now');
});
