import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { checkHosts } from '../../../src-main/hosts/lists/check-hosts.ts';
import { newHosts } from '../../../src-main/hosts/lists/edit-hosts.ts';
import { withGroupsFrom } from '../../../src-main/hosts/lists/host-groups.ts';
import { type ReadOptions, readHostFile, readHostList } from '../../../src-main/hosts/lists/read-host-list.ts';
import { workbook } from '../../support/workbook.ts';

const sample = (name: string) => readFileSync(new URL(`../../fixtures/host-formats/${name}`, import.meta.url), 'utf8');
const hostsIn = async (text: string, options?: ReadOptions) => (await readHostList(text, options)).hosts;
/** `name@group` for each. */
const brief = async (text: string, options?: ReadOptions) =>
  (await hostsIn(text, options)).map(({ name, group }) => (group ? `${name}@${group}` : name)).join(' ');

const login = { user: 'ops', jump: 'me@gate' };

test.each([
  [
    'inventory.yml',
    'ansible-yaml',
    [
      { name: 'gpu01', hostname: '192.0.2.11', port: 2222, ...login, group: '010' },
      { name: 'gpu02', ...login, group: 'leaf2' },
      { name: 'gpu03', ...login, group: 'leaf2' },
      { name: 'st1', ...login, user: 'root', group: '010' },
    ],
    ['Passwords were left out. They are asked for when they are needed.'],
  ],
  [
    'sinfo.txt',
    'sinfo',
    [{ name: 'gpu03' }, { name: 'gpu01' }, { name: 'gpu04' }, { name: 'cpu1' }],
    ["Left out, since Slurm's state is down*: gpu02.", 'Kept, though drained or in maintenance: gpu03.'],
  ],
  [
    'sinfo-long.txt',
    'sinfo',
    [{ name: 'gpu01' }, { name: 'gpu03' }],
    ["Left out, since Slurm's state is idle~: gpu02.", 'Kept, though running jobs: gpu01.'],
  ],
  [
    'scontrol.txt',
    'scontrol',
    [{ name: 'gpu01', hostname: '192.0.2.11' }, { name: 'gpu03' }],
    ["Left out, since Slurm's state is IDLE+NOT_RESPONDING: gpu02."],
  ],
  [
    'topology.conf',
    'topology',
    [
      { name: 'gpu01', group: 'leaf1' },
      { name: 'gpu02', group: 'leaf1' },
      { name: 'gpu03', group: 'leaf2' },
      { name: 'gpu04', group: 'leaf2' },
    ],
    [],
  ],
  [
    'genders.txt',
    'genders',
    [
      { name: 'gpu01', group: 'leaf7' },
      { name: 'gpu02', group: 'rack1' },
      { name: 'gpu03', group: 'r2' },
      { name: 'login1' },
      { name: 'login2' },
    ],
    ['In no group: login1, login2.'],
  ],
  [
    'etc-hosts.txt',
    'etc-hosts',
    [
      { name: 'gpu01.lab', hostname: '192.0.2.11' },
      { name: 'gpu02', hostname: '192.0.2.12' },
    ],
    [
      'Left out, as loopback or multicast: localhost, laptop, ip6-localhost, ip6-allnodes.',
      'Left out, as another address or name of a host: gpu02, gpu01-ib0.',
      'Left out, as a management controller: gpu01-bmc.',
    ],
  ],
  [
    'kubectl.txt',
    'kubectl',
    [
      { name: 'cp01', hostname: '192.0.2.1' },
      { name: 'gpu01', hostname: '192.0.2.11', group: 'r1' },
    ],
    ['Left out, since the status is NotReady: gpu02.', 'Kept, though cordoned: gpu01.'],
  ],
  [
    'cluster.json',
    'cvs',
    [
      { name: '192.0.2.11', user: 'ops', group: 'rack-01' },
      { name: 'gpu02', user: 'ops', group: 'rack-02' },
    ],
    [
      'priv_key_file holds a placeholder, and was left out.',
      'The head node "192.0.2.1" is not in node_dict, and was left out.',
    ],
  ],
  [
    'assets.csv',
    'table',
    [
      { name: 'gpu01', hostname: '192.0.2.11', group: 'leaf1' },
      { name: 'gpu02', hostname: '192.0.2.12', group: 'leaf2' },
    ],
    ['The column "Leaf switch" gives each host its group.', 'The column "Rack" was left out.'],
  ],
] as const)('%s is read as %s, found or told, and as Windows saves it', async (file, format, hosts, notes) => {
  const text = sample(file);
  const reading = await readHostList(text);
  expect(reading).toEqual({ format, hosts, notes: expect.arrayContaining([...notes]) });
  expect(checkHosts(reading.hosts)).toEqual(hosts);
  expect(await readHostList(text, { format })).toEqual(reading);
  expect(await readHostFile(Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'))).toEqual(reading);
});

test.each([
  ['inventory.yml', 'storage', 'st1@010'],
  ['sinfo.txt', 'debug', 'gpu01'],
  ['genders.txt', 'login', 'login1 login2'],
])('from %s, the group %s can be chosen', async (file, group, expected) => {
  expect(await brief(sample(file), { group })).toBe(expected);
  await expect(readHostList(sample(file), { group: 'other' })).rejects.toThrow(/There is no \w+ "other"/);
});

test.each([
  ['gpu01-gpu03', 'gpu01 gpu02 gpu03'],
  ['ops@r1n9-r1n10:2222', 'r1n9 r1n10'],
  ['n1-ib.lab-n2-ib.lab', 'n1-ib.lab n2-ib.lab'],
  ['10.0.0.1-10.0.0.2,10.0.1.8-9', '10.0.0.1 10.0.0.2 10.0.1.8 10.0.1.9'],
  ['host,rack\ngpu1-gpu2,4', 'gpu1@4 gpu2@4'],
  ['gpu01-04\nr01-n04\nip-10-0-10-1\ngpu01-gpu0[4]', 'gpu01-04 r01-n04 ip-10-0-10-1 gpu01-gpu04'],
  ['[gpu]\ngpu01-gpu04', 'gpu01-gpu04'],

  ['gpu01\tgpu02\tgpu03', 'gpu01 gpu02 gpu03'],
  ['gpu[1-2] login', 'gpu1 gpu2 login'],
  ['gpu[1-2] cpu1,cpu2\ngpu3 cpu3', 'gpu1 gpu2 cpu1 cpu2 gpu3 cpu3'],
  ['gpu[1-2] compute\nlogin1 login', 'gpu1 gpu2 login1'],
  ['gpu1\track4\ngpu2\track5', 'gpu1@rack4 gpu2@rack5'],
  ['192.0.2.11 gpu01', 'gpu01'],

  ['Device\ngpu01\ngpu02', 'gpu01 gpu02'],
  ['IP,Device Name\n192.0.2.1,gpu01\n192.0.2.2,gpu02', 'gpu01 gpu02'],
  ['IP,Device\n192.0.2.1,mlx5_0\n192.0.2.2,mlx5_1', '192.0.2.1 192.0.2.2'],
  ['Hosts rack 4\nHostname\ngpu01', 'gpu01'],

  ['gpu1 rack=r4\ngpu2 rack=r4 switch=s1 mtu=1024\ngpu3 group=g leaf=l', 'gpu1@r4 gpu2@s1 gpu3@g'],
  ['Host Rack\ngpu1 A', 'gpu1@A'],
  ['host,leaf\ngpu1,l10\ngpu1,l9\ngpu2,l9\ngpu2,l10', 'gpu1@l9 gpu2@l9'],
  ['[gpu]\ngpu1 rack="{{ where }}"\ngpu2 rack_id=7 group=wheel', 'gpu1 gpu2@7'],
  ['BlockName=b1 Nodes=n[1-2]\nBlockName=b2\nBlockSizes=2', 'n1@b1 n2@b1'],
  ['SwitchName=a Level=1 Nodes=n1 Switches=z\nSwitchName=z Level=0 Nodes=n1 Switches=(null)', 'n1@z'],

  ['NODELIST   NODES PARTITION STATE\nn1 1 all* idle\nn2 1 all* down', 'n1'],
  ['n1 1 all* idle\nn2 1 all* down*', 'n1'],
  ['all* up infinite 2 idle n[1-2]', 'n1 n2'],
  ['PARTITION AVAIL TIMELIMIT NODES(A/I/O/T) NODELIST\nall* up infinite 0/2/0/2 n[1-2]', 'n1 n2'],
  ['PARTITION NODES STATE RESERVATION NODELIST\nall 1 idle n1\nall 1 reserved burn n2', 'n1 n2'],
  ['REASON USER TIMESTAMP NODELIST\nbad cable ops 2026-12-26T12:37:59 n2', 'n2'],
  ['NodeName=DEFAULT CPUs=8\nNodeName=n[1-2] State=UNKNOWN\nPartitionName=old Nodes=n1 State=DOWN', 'n1 n2'],
  ['n1 Ready <none> 4d v1.30.4\nn2 Unknown <none> 4d v1.30.4', 'n1'],
  ['\x1b[1mNAME STATUS ROLES\x1b[0m\nn1 \x1b[32mReady\x1b[0m gpu', 'n1'],
  ['SwitchName="leaf 1" Nodes=n1, n2 LinkSpeed=4', 'n1@leaf 1 n2@leaf 1'],
  ['Note: * marks a spare\nHOSTNAMES\tUSER\tSTATE\tRACK\nn1\tops\tdown\t4', 'n1@4'],
  ['host,user,rack\nn1,Rene\u0301,Alle\u0301e', 'n1@All\u00e9e'],
  ['node/n1\nnode/n2', 'n1 n2'],
  ['NAME STATUS ROLES AGE VERSION LABELS\nn1   Ready  gpu   4d  v1.30.4 a=b,example.com/rack=r2', 'n1@r2'],
  ['gpu: {hosts: {n1: , n2: {rack: a}}}', 'n1 n2@a'],
])('%j is %s', async (text, expected) => expect(await brief(text)).toBe(expected));

const aliasBomb = Array.from({ length: 40 }, (_, n) =>
  n === 0 ? 'g0: &g0 {}' : `g${n}: &g${n} {children: {a${n}: *g${n - 1}, b${n}: *g${n - 1}}}`,
).join('\n');

test.each([
  ['gpu01\t192.0.2.11\tops', /a row of a table/],
  ['gpu01\tH100\tR4', /a row of a table/],
  ['gpu01,192.0.2.11,ops', /a row of a table/],
  ['gpu01,rack1\ngpu02,rack2', /a row of a table/],
  ['gpu01,H100\ngpu02,H100', /a row of a table/],
  ['Host Role\ngpu01 compute\ngpu02 compute', /a row of a table/],
  ['gpu01\tH100', /a row of a table/],
  ['gpu01,H100,R4', /a row of a table/],
  ['127.0.0.1 localhost\n192.0.2.300 n1', /^line 2: .* is not an address and a name/],
  ['SwitchName=a Nodes=n1 n2', /^line 1: "n2" is not of the form/],
  ['// The lab\n{\n"node_dict": {}\n}', /not valid JSON/],
  ['Device\nmlx5_0', /no column names the hosts/],
  ['gpu000001-gpu999999', /more than 100,000 hosts/],
  ['PARTITION NODES STATE NODELIST\nall 4 idle n[1-2]', /^line 2: It names 2 nodes, and NODES says "4"/],
  ['PARTITION NODES STATE NODELIST\nall 4 idle', /^line 2: It has 3 cells/],
  ['PARTITION NODES STATE NODELIST\nall 2 down n[1-2]', /names no host.*down: n1, n2/],
  ['SwitchName=a Node=n1', /^line 1: The switch "a" has neither/],
  ['NodeName=n[1-2] NodeAddr=10.0.0.1', /2 nodes, and has addresses for 1/],
  ['NAME STATUS ROLES\nn1 Ready x\n$ exit', /^line 3: /],
  ['10.0.0.1 ops\n10.0.0.2 ops', /ops is listed twice/],
  ['{"node_dict": {"<changeme>": {}}}', /^node_dict: "<changeme>" is not a host's name/],
  ['all:\n  hosts:\n    n1:\n   ansible_password: hunter2', /^line 4: It is not valid YAML: (?!.*hunter2)/s],
  ['all:\n  hosts:\n    - n1', /"hosts" of the group "all" is not a mapping/],
  ['all:\n  hosts:\n    n1:\n    ansible_user: ops', /^the host "ansible_user": It is not a mapping/],
  ['all:\n  hosts:\n    n1:\n      ansible_host: !vault x', /^the host "n1": ansible_host is a template or a secret/],
  ['---\n- hosts: all\n  tasks: []', /It is not a mapping/],
  ['all: &a\n  children:\n    x: *a', /own children|not valid YAML/],
  [aliasBomb, /aliases/],
])('refuses %j', (text, message) => expect(readHostList(text)).rejects.toThrow(message));

test.each([
  ['-o ProxyCommand="ssh -W %h:%p -q ops@192.0.2.254"', 'ops@192.0.2.254'],
  ['-o StrictHostKeyChecking=no -o "ProxyCommand ssh -qW [%h]:%p -p 2200 -l me -i key gate"', 'me@gate:2200'],
  ['-o ProxyCommand="/usr/bin/ssh gate -J outer -o User=me -W %h:%p"', 'outer,me@gate'],
  ['-o ProxyCommand="ssh gate nc %h %p"', 'gate'],
  ['-o ProxyCommand="ssh -W other:22 gate"', undefined],
  ['-o ProxyCommand="ssh -W %h:%p {{ gate }}"', undefined],
  ['-o ProxyCommand="tsh proxy ssh %r@%h:%p"', undefined],
])("the jump host in Ansible's %s is %s", async (args, jump) => {
  const { hosts, notes } = await readHostList(`[gpu]\nn1\n[all:vars]\nansible_ssh_common_args='${args}'`);
  expect(hosts).toEqual([{ name: 'n1', jump }]);
  expect(notes).toEqual([expect.stringContaining(jump ? 'only the jump host' : 'was left out')]);
});

describe('workbooks', () => {
  test('the first sheet with hosts is read, and the others are named', async () => {
    const bytes = workbook({
      Cover: [['Delivery 7']],
      Nodes: [['Hall B'], [], ['Device', 'Port', 'Rack', 'Notes'], ['gpu01', 2222, 4, 'two\nlines'], ['gpu02', '', 5]],
      Blank: [],
    });
    expect(await readHostFile(bytes)).toEqual({
      format: 'xlsx',
      hosts: [
        { name: 'gpu01', port: 2222, group: '4' },
        { name: 'gpu02', group: '5' },
      ],
      notes: expect.arrayContaining(['Read the sheet "Nodes" and left out "Cover".']),
    });
  });

  const unpackingTo = (size: number) => {
    // Deflate shrinks by 1,032 at most, so the claim needs this much behind it.
    const bytes = workbook({ A: [[createHash('shake128', { outputLength: 200_000 }).digest('hex')]] });
    bytes.writeUInt32LE(size, bytes.lastIndexOf('PK\x01\x02') + 24);
    return bytes;
  };

  test.each([
    [
      /^line 3: port: /,
      workbook({
        A: [
          ['Host', 'Port', 'Notes'],
          ['n1', 22, 'a\nb'],
          ['n2', 'x'],
        ],
      }),
    ],
    [/sheets are empty/, workbook({ A: [] })],
    [/span more than/, workbook({ A: '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>' })],
    [/unpacks to more than/, unpackingTo(129 * 2 ** 20)],
    [/damaged workbook/, workbook({ A: [['n1']] }).subarray(0, 200)],
    [/not an .xlsx workbook/, zipSync({ 'content.xml': strToU8('<a/>') })],
  ])('refuses with %s', (message, bytes) => expect(readHostFile(bytes)).rejects.toThrow(message));
});

test('a list takes groups by name, short name or hostname, and says whom that missed', async () => {
  const list = [{ name: 'GPU01.lab' }, { name: 'b', hostname: 'gpu03', group: 'old' }, { name: 'st1', group: 'kept' }];
  const topology = await hostsIn(sample('topology.conf'));
  const { hosts, notes } = withGroupsFrom(list, topology);
  expect(hosts.map(({ group }) => group)).toEqual(['leaf1', 'leaf2', 'kept']);
  expect(notes).toEqual([
    'It has no group for 1 host of the list: st1.',
    'Left out 2 hosts that the list does not have: gpu02, gpu04.',
  ]);
  expect(() => withGroupsFrom([{ name: 'n1' }], topology)).toThrow('None of its hosts');
  expect(() => withGroupsFrom([{ name: 'n1.a' }], [{ name: 'n1.b', group: 'x' }])).toThrow('None of its hosts');
  expect(() => withGroupsFrom(list, [{ name: 'st1' }])).toThrow('gives no host a group');
});

test.each([
  ['vm', 'ops@vm:2222', ['vm:2222']],
  ['vm', 'VM:22', []],
  ['vm:2201', 'vm', ['vm:22']],
  ['vm:2201', 'vm:[2201-2202]', ['vm:2202']],
  ['vm:[2201-2202]', 'vm:2202', []],
  ['::1', '[::1]:2222', ['[::1]:2222']],
  ['vm hostname=192.0.2.1 port=2201', 'vm', []],
])('to a list of %s, %s adds %j', async (present, added, expected) => {
  const hosts = await hostsIn(present);
  const { fresh } = newHosts(hosts, await hostsIn(added, { format: 'ranges' }));
  expect(
    checkHosts([...hosts, ...fresh])
      .slice(hosts.length)
      .map(({ name }) => name),
  ).toEqual(expected);
});
