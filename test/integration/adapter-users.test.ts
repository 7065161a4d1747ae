import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { announceUse } from '../../agent/connect/adapter-users.ts';

test("two people's runs on one port each name the other, and nobody else does", async () => {
  const device = `mlx5_${randomUUID()}`;
  async function use(account: string, leader: string, ibPort = 1) {
    const messages = [];
    const leave = await announceUse({ device, ibPort, address: '' }, { account, leader }, ({ message }) =>
      messages.push(message),
    );
    onTestFinished(leave);
    return { messages, leave };
  }
  const first = await use('ops', 'ann@laptop');
  const beside = await use('eve', 'eve@desk', 2);
  const second = await use('ops', 'bob smith@desk');
  expect(second.messages).toEqual([expect.stringContaining(`account ops (process ${process.pid}, led by ann@laptop)`)]);
  await expect.poll(() => first.messages).toEqual([expect.stringContaining('led by bob_smith@desk')]);
  second.leave();
  await sleep(50);
  const sibling = await use('ops', 'ann@laptop');
  expect([beside.messages, sibling.messages]).toEqual([[], []]);
});
