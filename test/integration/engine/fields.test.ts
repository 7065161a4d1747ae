// Config fields at work together, run for real. every-field.test.ts changes them one at a time.
import { describe } from 'vitest';

describe('traffic', async () => {
  await import('./fields/traffic.ts');
});
describe('posting', async () => {
  await import('./fields/posting.ts');
});
describe('resources', async () => {
  await import('./fields/resources.ts');
});
