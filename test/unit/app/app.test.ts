import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { App } from '../../../src-main/app/app.ts';
import { StoredFile } from '../../../src-main/storage/stored-json.ts';
import { scratchFolder } from '../../support/cli.ts';

test('quitting stops the work under way, and waits for it to clean up', async () => {
  vi.stubEnv('VERBSLAB_HOME', scratchFolder());
  const app = new App();
  const seen: unknown[] = [];
  app.onEvent(({ name, payload }) => name === 'app.activitiesChanged' && seen.push(payload));
  void app.during('A run', async (quitting) => {
    await once(quitting, 'abort');
    await sleep(20);
    seen.push('saved');
  });
  await app.quit();
  expect(seen).toEqual([['A run'], 'saved', []]);
});

test("a large config is read while the leader's thread goes on turning, and a refusal comes back whole", async () => {
  vi.stubEnv('VERBSLAB_HOME', scratchFolder());
  const app = new App();
  const text = `group_size: 2 traffic_patterns { explicit_traffic { ${'flows { target: 1 } '.repeat(5000)} } }`;
  let turns = 0;
  const turning = setInterval(() => turns++, 1);
  const analysis = await app.call('experiments.analyse', { text }).finally(() => clearInterval(turning));
  expect(analysis).toHaveProperty('values.trafficPatterns.0.explicitTraffic.flows.length', 5000);
  expect(turns).toBeGreaterThan(1);
  const edits = [{ path: ['group_size'], value: 3 }];
  await expect(app.call('experiments.edit', { text: `${text} {{`, edits })).rejects.toMatchObject({
    problems: [{ kind: 'input' }],
  });
  await app.quit();
});

test('a stored file keeps the last of many writes, and is not written over once damaged', async () => {
  const file = new StoredFile(
    join(scratchFolder(), 'new', 'count.json'),
    { format: 'count', version: 1 },
    z.object({ count: z.int() }),
  );
  expect(await file.read()).toBeNull();
  for (let count = 1; count <= 5; count++) void file.write({ count });
  expect(await file.read()).toEqual({ count: 5 });
  writeFileSync(file.path, '{"count"');
  await expect(file.write({ count: 6 })).rejects.toThrow('is damaged');
  expect(readFileSync(file.path, 'utf8')).toBe('{"count"');
});
