import { expect, test } from 'vitest';
import { asOnMacOs } from '../support/as-on-macos.ts';
import { openApp } from '../support/browser.ts';
import { lacks } from '../support/tools.ts';

test.skipIf(lacks('chromium'))('on macOS the first start says that followers need Linux', async () => {
  const { page } = await openApp('home', { env: asOnMacOs() });
  const offer = page.getByRole('region', { name: 'Try it on this computer' });
  await offer.getByText('Followers need Linux').waitFor();
  expect(await offer.getByRole('button', { name: 'Run the quick start' }).isDisabled()).toBe(true);
});
