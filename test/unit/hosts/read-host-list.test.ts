import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkHosts } from '../../../src-main/hosts/lists/check-hosts.ts';
import { readHostList } from '../../../src-main/hosts/lists/read-host-list.ts';
import { hostListFormats } from '../../../src-shared/model/hosts/host-list.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';

const names = async (text: string) => (await readHostList(text)).hosts.map(({ name }) => name).join(' ');

describe('ranges', async () => {
  test.each([
    ['gpu[01-03,09],login1', 'gpu01 gpu02 gpu03 gpu09 login1'],
    ['r[1-2]n[01-02]', 'r1n01 r1n02 r2n01 r2n02'],
    ['n[0-1]-ib', 'n0-ib n1-ib'],
    ['n[0-6/2]', 'n0 n2 n4 n6'],
    ['n[8-11]', 'n8 n9 n10 n11'],
    ['n[098-101]', 'n098 n099 n100 n101'],
    ['n[01:05:2] m[a:c]', 'n01 n03 n05 ma mb mc'],
    ['10.0.0.[1-2],::1,[fe80::2]', '10.0.0.1 10.0.0.2 ::1 fe80::2'],
    ['n2,n[1-3],N2', 'n2 n1 n3'],
    ['\ufeff# rack 4\r\nn1 # spare\r\n\r\n  n2\u00a0\r\nn[3\u20134]', 'n1 n2 n3 n4'],
    ['server\nclient\n', 'server client'],
    ['n1 n2\nn3 n4\n', 'n1 n2 n3 n4'],
  ])('%j is %s', async (text, expected) => expect(await names(text)).toBe(expected));

  test("keeps each range's user, port and settings", async () => {
    expect((await readHostList('ops@n[1-2]:2222 device=mlx5_1 gid_index=3\n[::1]:22')).hosts).toEqual([
      { name: 'n1', user: 'ops', port: 2222, device: 'mlx5_1', gidIndex: 3 },
      { name: 'n2', user: 'ops', port: 2222, device: 'mlx5_1', gidIndex: 3 },
      { name: '::1', port: 22 },
    ]);
  });

  test('takes one name on several ports as several hosts', async () => {
    expect((await readHostList('localhost:[2201-2202]')).hosts).toEqual([
      { name: 'localhost:2201', hostname: 'localhost', port: 2201 },
      { name: 'localhost:2202', hostname: 'localhost', port: 2202 },
    ]);
  });

  test('takes 100,000 hosts and no more', async () => {
    expect((await readHostList('n[1-100000]')).hosts).toHaveLength(100_000);
    for (const text of [
      'n[0-100000]',
      'a[1-99999]b[1-99999]c[1-99999]',
      'n[1-99999999999999999999]',
      'a[1-60000],b[1-60000]',
    ]) {
      await expect(readHostList(text)).rejects.toThrow('more than 100,000 hosts');
    }
  });
});

test.each([
  ['n1\nn[4-1]', /^line 2: .* runs backwards/],
  ['n[1-4', /do not pair up/],
  ['n[1-a]', /is not a range/],
  ['n[1-4/0]', /is not a range/],
  ['n[1-04]', /padded differently/],
  ['-oProxyCommand', /is not a host's name/],
  ['n1$(id)', /is not a host's name/],
  ['-l@n1', /is not a user's name/],
  ['n1 jump=-x', /jump: "-x" is not a host's name/],
  ['ops:hunter2@n1', /^line 1: A host list cannot hold a password\. It is asked for when it is needed\.$/],
  ['10.0.0.256', /neither a host's name nor an IP address/],
  ['n1:70000', /from 1 to 65535/],
  ['n1 mtu=1500', /not an RDMA MTU/],
  ['n1 devcie=mlx5_0', /"devcie" is not a host's setting/],
  ['a@n1\nb@n1', /^line 2: n1 is listed twice, with user a and b/],
  ['Hosts of rack 4\nn1\nn2', /^line 1: .* could be several hosts, a title, or a row/],
  ['n1,ops\nn2,ops', /Give a table a header/],
  ['n1,10.0.0.1\nn2,10.0.0.2', /Give a table a header/],
  ['host,user\nn1,ops,22', /^line 2: It has 3 cells/],
  ['host,user,login\nn1,a,b', /"user" and "login" could both be the user/],
  ['[a:children]\nb\n[b:children]\na\n[a]\nn1', /among its own children/],
  ['[gpu]\nn1 ansible_host="{{ ip }}"', /template/],
  ['PK\x03\x04\0', /Save a spreadsheet as CSV/],
  ['# nothing\n', /names no host/],
  ['{"format": "verbslab-host-list", "version": 2, "hosts": []}', /newer VerbsLab/],
])('refuses %j', async (text, message) => await expect(readHostList(text)).rejects.toThrow(message));

describe('MPI host files', async () => {
  test('slots are followers', async () => {
    expect(await readHostList('n1 slots=8 max_slots=16\nn2 slots = 4\nn3')).toMatchObject({
      format: 'mpi',
      hosts: [{ name: 'n1', followers: 8 }, { name: 'n2', followers: 4 }, { name: 'n3' }],
    });
  });

  test('says whether it took a number for a count or a port, and can be told which', async () => {
    expect(await readHostList('n1:8')).toEqual({
      format: 'mpi',
      hosts: [{ name: 'n1', followers: 8 }],
      notes: [expect.stringContaining('taken as a count')],
    });
    expect(await readHostList('n1:22')).toEqual({
      format: 'ranges',
      hosts: [{ name: 'n1', port: 22 }],
      notes: [expect.stringContaining('taken as the SSH port')],
    });
    expect((await readHostList('n1:8', { format: 'ranges' })).hosts).toEqual([{ name: 'n1', port: 8 }]);
    expect((await readHostList('n1:22', { format: 'mpi' })).hosts).toEqual([{ name: 'n1', followers: 22 }]);
  });
});

describe('Ansible inventories', async () => {
  const inventory = `; the lab
login ansible_host=10.0.0.9 ansible_password=hunter2
[gpu]
n[01:02]:2222 rack="row 4"
n02 ansible_user=root verbslab_device=mlx5_1
[gpu:vars]
ansible_user = "ops"
[lab:children]
gpu
[lab:vars]
ansible_user=lab
ansible_ssh_common_args='-o ProxyJump=me@gate'
[all:vars]
ansible_user=nobody
ansible_port=22
`;

  test("a host's variable beats its group's, which beats a parent's", async () => {
    const { hosts, format, notes } = await readHostList(inventory);
    expect(format).toBe('ansible');
    expect(hosts).toEqual([
      { name: 'login', hostname: '10.0.0.9', user: 'nobody', port: 22 },
      { name: 'n01', user: 'ops', port: 2222, jump: 'me@gate', group: 'row 4' },
      { name: 'n02', user: 'root', port: 2222, jump: 'me@gate', device: 'mlx5_1', group: 'row 4' },
    ]);
    expect(notes).toContainEqual(expect.stringContaining('Passwords were left out'));
  });

  test('one group can be chosen, with its children', async () => {
    expect((await readHostList(inventory, { group: 'lab' })).hosts.map(({ name }) => name)).toEqual(['n01', 'n02']);
    await expect(readHostList(inventory, { group: 'cpu' })).rejects.toThrow('no group "cpu"');
  });
});

test('ssh_config: the first value wins, keys ignore case, Include nests, and a wildcard is no host', async () => {
  const files: Record<string, string> = { racks: 'Include rack1\n', rack1: 'Host n2\n\tPort 2202\n' };
  const include = (pattern: string) => [{ path: pattern, text: files[pattern] }];
  const text =
    'Include racks\nhost n1 gpu*\n  HOSTNAME=%h.lab\n  user ops\n  ProxyJump gate\nHost gate\n HostName 10.0.0.1\nHost *\n User other\n';
  expect(await readHostList(text, { include })).toMatchObject({ format: 'ssh-config' });
  expect((await readHostList(text, { include })).hosts).toEqual([
    { name: 'n2', port: 2202, user: 'other' },
    { name: 'n1', hostname: 'n1.lab', user: 'ops', jump: 'other@10.0.0.1' },
    { name: 'gate', hostname: '10.0.0.1', user: 'other' },
  ]);
  await expect(
    readHostList('Include racks', { include: () => [{ path: 'racks', text: 'Include racks' }] }),
  ).rejects.toThrow('nests too deeply');
});

describe('tables', async () => {
  test.each([
    'host,user,port\nn1,ops,22\nn2,,2222\n',
    '\ufeffsep=;\r\nRack 4, as of May;;\r\n;;\r\nPORT;User Name;Host Name\r\n22;ops;n1\r\n;;\r\n2222;;n2\r\n',
    'Host\tUser\tPort\tNotes\nn1\tops\t22.0\t"two\nlines"\nn2\t\t2222\t\n',
    '| node | login | ssh port |\n|---|---|---|\n| n1 | ops | 22 |\n| n2 | | 2222 |\n',
    'Name  User  Port\nn1    ops   22\nn2    -     2222\n',
    '"host", "user", "port"\n"n1", "ops", "22"\n"n2", "", "2222"',
  ])('reads %j', async (text) => {
    const { hosts, format } = await readHostList(text);
    expect(format).toBe('table');
    expect(hosts).toEqual([
      { name: 'n1', user: 'ops', port: 22 },
      { name: 'n2', port: 2222 },
    ]);
  });

  test('tells the address for SSH from the one on the fabric, and says what it left out', async () => {
    const { hosts, notes } = await readHostList('Hostname,IP,RDMA IP,Password\nn1,10.0.0.1,192.0.2.1,hunter2');
    expect(hosts).toEqual([{ name: 'n1', hostname: '10.0.0.1', fabricAddress: '192.0.2.1' }]);
    expect(notes).toEqual([
      expect.stringContaining('SSH connects to the column "IP"'),
      'The column "Password" was left out.',
    ]);
  });

  test("a single column's title is no host", async () => expect(await names('Hostname\nn1\nn2')).toBe('n1 n2'));
});

test('any text gives hosts that can be saved, or a plain refusal', async () => {
  const words = [
    'n1',
    'n2',
    'ops@',
    '[',
    ']',
    '1-3',
    '01:04',
    'a',
    '22',
    '::1',
    '10.0.0.1',
    '__proto__',
    'constructor',
    '[g]',
    '[g:vars]',
    '[g:children]',
    'ansible_host=',
    'ansible_port=',
    'slots=',
    'jump=',
    'Host',
    'HostName',
    'Match',
    'Include',
    'ProxyJump',
    'host',
    'user',
    'port',
    '{"hosts":[',
    '{"name":',
    '}',
    'null',
    'all:',
    'hosts:',
    'NodeName=',
    'SwitchName=',
    'Nodes=',
    'NODELIST STATE',
    'rack',
    'Device',
  ];
  const piece = fc.oneof(
    fc.constantFrom(...words),
    fc.constantFrom(...' \n\n\t,;:="\'#|*%\\-'.split('')),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  let accepted = 0;
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 14, size: 'max' }),
    fc.constantFrom(undefined, undefined, ...hostListFormats),
    async (pieces, format) => {
      let hosts: unknown[];
      try {
        hosts = (await readHostList(pieces.join(''), { format })).hosts;
      } catch (error) {
        expect(error).toBeInstanceOf(ProblemError);
        return;
      }
      accepted++;
      expect(checkHosts(hosts)).toEqual(hosts);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 12_000 });
  expect(accepted).toBeGreaterThan(100);
});

test.each(['\t', ', ', ' ; '])('a title of two words is one column, where %j parts them', async (separator) => {
  const rows = [
    ['host', 'port', 'fabric address'],
    ['gpu01', '2222', '192.0.2.1'],
  ];
  expect((await readHostList(rows.map((row) => row.join(separator)).join('\n'))).hosts).toEqual([
    { name: 'gpu01', port: 2222, fabricAddress: '192.0.2.1' },
  ]);
});
