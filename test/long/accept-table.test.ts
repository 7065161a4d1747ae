// How often an acceptance of 64 × 8 is right. ACCEPT_SEEDS sets the number of seeds.
import { expect, test } from 'vitest';
import { acceptanceOn, delivery, namedIn, wrongVerdicts } from '../model/deliveries.ts';

const seeds = Array.from({ length: Number(process.env.ACCEPT_SEEDS ?? 100) }, (_, index) => index + 1);

test.each([
  ['with ten different faults, it names those and nothing else', 10, 95],
  ['with none, it accepts the delivery', 0, 98],
])('%s', async (name, faultCount, least) => {
  const wrong = await wrongVerdicts(seeds, faultCount);
  console.log(`${name} in ${seeds.length - wrong.length} of ${seeds.length} seeds`, JSON.stringify(wrong));
  expect(wrong.length).toBeLessThanOrEqual(((100 - least) * seeds.length) / 100);
});

test('the leader with stand-ins names the same as the fluid model', async () => {
  const { model, expected } = delivery(1, 10);
  expect(namedIn(await acceptanceOn(model))).toEqual(expected);
});
