import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { chooseFile, openApp, screenshots } from '../support/browser.ts';
import { scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { workbook } from '../support/workbook.ts';
import { button, cell, pasteList, storedHosts, storeList } from './hosts-page.ts';

const names = (hosts: { name: string }[]) => hosts.map(({ name }) => name);

describe.skipIf(lacks('chromium'))('the Hosts screen', () => {
  it('previews what is pasted or imported, says how it was read, and saves it', async () => {
    const { page, server } = await openApp('hosts');
    await page.getByText('No host lists yet').waitFor();
    await screenshots(page, 'hosts-empty');
    await button(page, 'Add hosts…').click();
    const text = page.getByLabel('Paste or type hosts');
    await screenshots(page, 'hosts-import-empty');
    await text.fill('gpu01\ngpu[05-02');
    await page.getByRole('alert').getByText('line 2').waitFor();
    expect(await button(page, 'Save hosts').isDisabled()).toBe(true);

    await text.fill('[gpu]\ngpu[01:12] ansible_user=ops\n[storage]\nst1 ansible_host=10.0.0.9 ansible_port=2222\n');
    await page.getByText('Read as an Ansible inventory').and(page.locator('.badge')).waitFor();
    await button(page, 'Save 13 hosts').waitFor();
    await screenshots(page, 'hosts-import');
    await page.keyboard.press('Escape');
    await button(page, 'New list').click();
    expect(await text.inputValue()).toContain('[storage]');
    await page.getByLabel('Only this group').fill('gpu');
    await page.getByLabel('Name of the list').fill('../rack');
    await button(page, 'Save 12 hosts').click();
    await page.getByText('cannot name a host list').waitFor();
    await page.getByLabel('Name of the list').fill('rack 7');
    await page.keyboard.press('Enter');
    await cell(page, 'User of gpu12').waitFor();
    expect(storedHosts(server.home, 'rack 7')[11]).toEqual({ name: 'gpu12', user: 'ops' });

    const file = join(scratchFolder(), 'more.csv');
    writeFileSync(file, Buffer.from('\ufeffHost;User;Port\r\ngpu12;other;22\r\ngpu13;root;2200\r\n', 'utf16le'));
    await button(page, 'Add hosts…').click();
    await chooseFile(page, file, () => button(page, 'Open a file…').click());
    await page.getByText('Left out 1 host whose name is in the list already.').waitFor();
    await button(page, 'Add 1 host').click();
    await cell(page, 'Port of gpu13').waitFor();
    expect(storedHosts(server.home, 'rack 7').slice(11)).toEqual([
      { name: 'gpu12', user: 'ops' },
      { name: 'gpu13', user: 'root', port: 2200 },
    ]);
  });

  it('opens a workbook, takes groups from topology.conf, and adds an address on another port', async () => {
    const { page, server } = await openApp('hosts');
    const file = join(scratchFolder(), 'hall.xlsx');
    const rows = [
      ['Device', 'Rack', 'Model'],
      ['gpu01', 'R4', 'H100'],
      ['gpu02', 'R5', 'H100'],
    ];
    writeFileSync(file, workbook({ Cover: [['Delivery 7']], Nodes: rows }));
    await button(page, 'Add hosts…').click();
    await chooseFile(page, file, () => button(page, 'Open a file…').click());
    await page.getByLabel('Name of the list').fill('hall');
    await button(page, 'Save 2 hosts').waitFor();
    await screenshots(page, 'hosts-import-workbook');
    await button(page, 'Save 2 hosts').click();
    await cell(page, 'Group of gpu02').waitFor();

    await button(page, 'Add hosts…').click();
    await page.getByLabel('Paste or type hosts').fill('SwitchName=leaf1 Nodes=gpu[02-04]');
    await page.getByLabel('Add no host').check();
    await button(page, 'Give groups to 1 host').waitFor();
    await screenshots(page, 'hosts-import-groups');
    await button(page, 'Give groups to 1 host').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });

    await button(page, 'Add hosts…').click();
    await page.getByLabel('Paste or type hosts').fill('ops@gpu01:2222');
    await button(page, 'Add 1 host').click();
    await cell(page, 'Port of gpu01:2222').waitFor();
    expect(storedHosts(server.home, 'hall')).toEqual([
      { name: 'gpu01', group: 'R4' },
      { name: 'gpu02', group: 'leaf1' },
      { name: 'gpu01:2222', hostname: 'gpu01', user: 'ops', port: 2222 },
    ]);
  });

  it('edits 1,000 hosts from the keyboard, and keeps a bad entry beside its error', async () => {
    const { page, server } = await openApp('hosts');
    const stored = () => storedHosts(server.home, 'big');
    await pasteList(page, 'big', 'ops@gpu[0001-1000]');
    await cell(page, 'Port of gpu0001').focus();
    for (const port of ['2201', '99999', '2203']) {
      await page.keyboard.type(port);
      await page.keyboard.press('Enter');
    }
    await page.getByText('Port of gpu0002 is not saved. "99999" is not a whole number from 1 to 65535.').waitFor();
    await expect
      .poll(() =>
        stored()
          .map((host: { port?: number }) => host.port)
          .slice(0, 3),
      )
      .toEqual([2201, undefined, 2203]);
    await screenshots(page, 'hosts-table');
    expect(await page.getByRole('row').count()).toBeLessThan(60);

    const table = page.getByRole('grid', { name: 'Hosts' });
    await cell(page, 'Device of gpu0004').fill('mlx5_1');
    await table.evaluate((element) => element.scrollTo(0, element.scrollHeight));
    await cell(page, 'Name of gpu1000').fill('GPU0001');
    await page.keyboard.press('Tab');
    await page.getByText('GPU0001 is in the list already.').waitFor();
    await cell(page, 'Name of gpu1000').fill('spare');
    // The next cell is filled in and left before the new name has been saved.
    server.child.kill('SIGSTOP');
    await page.keyboard.press('Tab');
    await page.keyboard.type('10.0.0.9');
    await page.keyboard.press('Tab');
    server.child.kill('SIGCONT');
    await expect
      .poll(() => stored()[999], { timeout: 8000 })
      .toEqual({ name: 'spare', hostname: '10.0.0.9', user: 'ops' });
    expect(stored()[3].device).toBe('mlx5_1');
    await table.evaluate((element) => element.scrollTo(0, 0));
    expect(await cell(page, 'Port of gpu0002').inputValue()).toBe('99999');
    await cell(page, 'Port of gpu0002').press('Escape');
    expect(await cell(page, 'Port of gpu0002').inputValue()).toBe('');

    await button(page, 'Edit all…').click();
    const dialog = page.getByRole('dialog', { name: 'Settings of 1,000 hosts' });
    await dialog.getByLabel('Jump').fill('ops@bastion');
    await dialog.getByLabel('MTU').fill('9000');
    await button(page, 'Apply').click();
    await dialog.getByText('"9000" is not an RDMA MTU.').waitFor();
    await screenshots(page, 'hosts-settings');
    expect(stored()[0].jump).toBeUndefined();
    await dialog.getByLabel('MTU').fill('4096');
    await page.keyboard.press('Enter');
    await dialog.waitFor({ state: 'detached' });
    expect(stored()[2]).toEqual({ name: 'gpu0003', user: 'ops', port: 2203, jump: 'ops@bastion', mtuBytes: 4096 });

    await page.getByLabel('Filter').fill('gpu050');
    await page.getByLabel('Select all').check();
    await button(page, 'Move to top').click();
    await expect.poll(() => names(stored()).slice(9, 11)).toEqual(['gpu0509', 'gpu0001']);
    await page.getByLabel('Filter').fill('gpu0509');
    await button(page, 'Take out').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Take out' }).click();
    await page.getByText('No host matches').waitFor();
    expect(stored()).toHaveLength(999);

    await page.getByLabel('Filter').fill('');
    await page.getByLabel('Select gpu0500').check();
    await cell(page, 'Name of gpu0500').fill('first');
    await page.reload();
    await expect.poll(() => page.getByLabel('Select first').isChecked()).toBe(true);
    await button(page, 'Undo').click();
    await expect.poll(() => stored()[9]).toEqual({ name: 'gpu0509', user: 'ops', jump: 'ops@bastion', mtuBytes: 4096 });
    expect(stored()[0].name).toBe('first');
    await button(page, 'Edit 1…').waitFor();
    await page.getByLabel('Filter').fill('gpu');
    expect(await button(page, 'Edit 0…').isDisabled()).toBe(true);

    await button(page, 'Duplicate the list').click();
    await button(page, 'Duplicate').click();
    await page.getByRole('heading', { level: 1, name: 'big copy' }).waitFor();
    expect(storedHosts(server.home, 'big copy')).toEqual(stored());
  });

  it('renames and deletes lists, never writes over one, and checks this computer', async () => {
    const home = scratchFolder();
    storeList(home, 'a', [{ name: 'one' }]);
    storeList(home, 'newer', [{ name: 'two' }], 99);
    const { page } = await openApp('hosts', { env: { VERBSLAB_HOME: home } });
    await page.getByLabel('Device', { exact: true }).selectOption('tcp');
    await button(page, 'Rename the list').click();
    await page.keyboard.type('newer\n');
    await page.getByText('There is already a host list "newer".').waitFor();
    await page.getByLabel('Name of the list').fill('b');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { level: 1, name: 'b', exact: true }).waitFor();
    expect([existsSync(join(home, 'host-lists/a.json')), storedHosts(home, 'b')]).toEqual([false, [{ name: 'one' }]]);

    expect(await page.getByLabel('Device', { exact: true }).inputValue()).toBe('tcp');

    const picked = async () => [
      await page.getByLabel('Hosts', { exact: true }).inputValue(),
      await page.getByLabel('Device').inputValue(),
    ];
    await page.getByLabel('Device', { exact: true }).selectOption('all');
    await button(page, 'Run on these…').click();
    await button(page, 'Deploy and run').waitFor();
    await page.reload();
    expect(await picked()).toEqual(['b', 'all']);
    await page.getByRole('link', { name: 'Fabric' }).click();
    await button(page, 'Check the fabric').waitFor();
    expect(await picked()).toEqual(['b', 'all']);
    await page.getByRole('link', { name: 'Hosts' }).click();

    await button(page, 'Delete the list').click();
    await button(page, 'Delete').click();
    await page.getByText('was written by a newer VerbsLab').waitFor();
    expect([existsSync(join(home, 'host-lists/b.json')), storedHosts(home, 'newer')]).toEqual([
      false,
      [{ name: 'two' }],
    ]);

    await page.getByRole('link', { name: 'This computer' }).click();
    await button(page, 'Check this computer').click();
    await page.getByRole('region', { name: 'RDMA adapters' }).waitFor();
    await screenshots(page, 'hosts-local');
    await page.getByLabel('Device').selectOption('tcp');
    await button(page, 'Check this computer').click();
    await page.getByText('Nothing was found that would stop a run on tcp (not RDMA).').waitFor();
  });
});
