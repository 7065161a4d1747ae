import { test } from 'vitest';
import { expectRightIn } from '../model/deliveries.ts';

test('64 × 8 with ten different faults has those named, and nothing else, in 95 of 100 seeds', () =>
  expectRightIn(95, 10));
