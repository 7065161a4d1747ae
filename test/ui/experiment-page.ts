import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { openApp } from '../support/browser.ts';

export const config = `# A note that must stay.
group_size: 2  # two of them

traffic_patterns {
  explicit_traffic { flows { initiator: 0 target: 1 } }
  closed_loop_max_outstanding: 8  # in flight
  connection_type: CONNECTION_TYPE_RC
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_WRITE ratio: 1 }
    message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_FIXED
    size_distribution_params_in_bytes { mean: 4096 }
    experiment_time { seconds: 1 }
  }
}
`;

export const poll = <Value>(read: () => Value) => expect.poll(read, { timeout: 15_000 });

export function partsOf(page: Page, home: string) {
  const editor = page.getByRole('textbox', { name: 'Config text' });
  const field = (label: string) => page.getByLabel(label, { exact: true });
  // The editor draws only the lines in sight, so the whole text is read from the draft that main keeps.
  const text = (): string => JSON.parse(readFileSync(join(home, 'draft.json'), 'utf8')).text;
  return {
    editor,
    field,
    text,
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    stat: (label: string) => page.locator('.stat', { hasText: label }).locator('.stat-value').textContent(),
    enter: async (label: string, value: string) => {
      await field(label).fill(value);
      await field(label).press('Enter');
    },
    write: async (whole: string) => {
      await editor.press('ControlOrMeta+a');
      await page.keyboard.insertText(whole);
      await poll(text).toBe(whole);
    },
  };
}

/** The Experiment screen, once it has read its first config. */
export async function openExperiment(options?: Parameters<typeof openApp>[1]) {
  const { page, server } = await openApp('experiment', options);
  await page.getByRole('region', { name: 'Text' }).getByRole('status').waitFor();
  return { page, server, ...partsOf(page, server.home) };
}
