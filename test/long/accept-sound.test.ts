import { test } from 'vitest';
import { expectRightIn } from '../model/deliveries.ts';

test('a sound 64 × 8 is accepted in 98 of 100 seeds', () => expectRightIn(98, 0));
