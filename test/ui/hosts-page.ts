// The Hosts screen, as its user works it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';

export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
export const cell = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });

const listFile = (home: string, name: string) => join(home, 'host-lists', `${name}.json`);

export function storedHosts(home: string, name: string) {
  return JSON.parse(readFileSync(listFile(home, name), 'utf8')).hosts;
}

export function storeList(home: string, name: string, hosts: object[], version = 1) {
  mkdirSync(join(home, 'host-lists'), { recursive: true });
  writeFileSync(listFile(home, name), JSON.stringify({ format: 'verbslab-host-list', version, hosts }));
}

export async function pasteList(page: Page, name: string, text: string) {
  await button(page, 'New list').click();
  await page.getByLabel('Paste or type hosts').fill(text);
  await page.getByLabel('Name of the list').fill(name);
  await button(page, /^Save [\d,]+ hosts?$/).click();
  await page.getByRole('heading', { level: 1, name }).waitFor();
}

/** The row of the table of states that is about this host. */
export function stateOf(page: Page, host: string) {
  const name = page.getByText(host, { exact: true });
  return page.getByRole('grid', { name: 'State of each host' }).getByRole('row').filter({ has: name });
}
