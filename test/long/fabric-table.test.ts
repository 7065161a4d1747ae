// The fabric check on the model, with 2% noise: how often it names exactly what was planted. It prints each count.
import { describe, expect, test } from 'vitest';
import { cases, fabrics, wrongAnswers } from '../model/fabric-table.ts';

describe.each(Object.keys(fabrics))('%s', (fabric) => {
  const seeds = Number(process.env.FABRIC_SEEDS ?? (fabrics[fabric].quick ? 10 : 100));

  test.each(Object.keys(cases))('%s', async (name) => {
    const wrong = await wrongAnswers(fabric, name, seeds);
    process.stdout.write(`${fabric}, ${name}: right in ${seeds - wrong.length} of ${seeds}\n`);
    expect(100 * (1 - wrong.length / seeds), JSON.stringify(wrong.slice(0, 5))).toBeGreaterThanOrEqual(
      cases[name].least,
    );
  });
});
