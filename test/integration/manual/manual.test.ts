import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defineProgram } from '../../../src-main/shells/cli/program.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import { cli, projectRoot, scratchFolder } from '../../support/cli.ts';
import { lacksSshd, sshLab, USER } from '../../support/sshd.ts';
import { configFields } from '../../unit/experiment/configs.ts';
import { commandsFor, withAllBelow, wrongCommands } from './definitions.ts';
import { blocksOf, brokenLinks, commandsOf, type Example, invocationIn, linksOf, manual } from './pages.ts';

const pages = manual();
const configs = pages.flatMap(blocksOf).filter(({ kind }) => kind === 'textproto');

const brief = (text: string) => text.replaceAll(/^( *buffer_time \{.*\}|trials: \d+)/gm, '');

/** A reader's folder: the examples, without their warm-ups and with fewer trials, and each file that a page shows. */
function readersFolder(): { folder: string; shown: string[] } {
  const folder = scratchFolder();
  cpSync(join(projectRoot, 'examples'), join(folder, 'examples'), { recursive: true });
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.textpb')) continue;
    const text = readFileSync(join(folder, name), 'utf8');
    writeFileSync(join(folder, name), brief(text));
  }
  const shown = configs.map(({ place, text }) => {
    const name = /^# (\S+\.textpb)\b/.exec(text)?.[1] ?? `${place.replaceAll(/\W/g, '-')}.textpb`;
    writeFileSync(join(folder, name), brief(text));
    return name;
  });
  return { folder, shown };
}

function whyNotRun({ kind, text }: Example): string | undefined {
  const { args, wrapper } = invocationIn(text) ?? {};
  if (!args) return 'it is another program, or builds and tests this one';
  if (kind !== 'sh') return "it is shown with its output, from the writer's own hosts or files";
  if (args.includes('--pods')) return 'it needs a Kubernetes cluster';
  if (args.includes('--slurm')) return 'it needs a Slurm allocation';
  if (wrapper.length > 0) return `it runs under ${wrapper[0]}`;
  if (args.some((word) => word.includes('$'))) return 'it needs what a shell would put in';
  if (args.length === 0 || args[0] === 'serve') return 'it serves until it is stopped';
  if (args[0] === 'leader' || args[0] === 'follower') return 'it listens on the network, and waits for other hosts';
  if (args.includes('--device') && !args.includes('tcp')) return 'it needs an adapter';
  if (args.some((word) => /^[A-Z]{2,}$/.test(word))) return 'a word in capitals is for the reader to fill in';
  return undefined;
}

/** The same command, briefly, on two hosts that have no adapter. */
function shortened(args: string[]): string[] {
  const takes = (flag: string) =>
    commandsFor(args)
      .at(-1)
      .options.some(({ long }) => long === flag);
  return [
    ...args.map((word) => word.replace(/\[(0*)1-\d+\]/, '[$11-$12]')),
    ...(takes('--time') ? ['--time', '200ms'] : []),
    ...(takes('--device') && args.includes('--hosts') ? ['--device', 'tcp'] : []),
  ];
}

/** The verdicts that may go either way on this machine. */
function allowedStatuses(args: string[], stdout: string): number[] {
  if (args[0] === 'accept' && /^Incomplete\. /m.test(stdout)) return [1];
  if (args[0] === 'doctor' && args.includes('--local')) return [0, 1];
  return ['fabric', 'accept', 'judge'].includes(args[0]) || args.includes('--threshold') ? [0, 3] : [0];
}

test('every link leads to a file and a heading, and the README leads to every page', () => {
  expect(pages.flatMap(linksOf).length).toBeGreaterThan(50);
  expect(pages.flatMap(brokenLinks)).toEqual([]);
  const linked = linksOf(pages[0]).map(({ file }) => file);
  expect(
    pages
      .slice(1)
      .filter(({ path }) => !linked.includes(path))
      .map(({ path }) => path),
  ).toEqual([]);
});

test('every command and flag that a page shows is one that the program takes', async () => {
  expect((await Promise.all(pages.map(wrongCommands))).flat()).toEqual([]);
});

test('the reference explains every flag, and every field of every kind of file', async () => {
  const { stdout } = await cli(['reference']);
  const flags = withAllBelow(defineProgram()).flatMap(({ options }) => options.map((option) => option.flags));
  const fields = ['Experiment', 'Campaign', 'SpecFile', 'ProbeFile', 'ExperimentConfig']
    .flatMap((name) => configFields(typeOf(name)))
    .flatMap(({ field, path }) => [path.at(-1), ...Object.keys(field.resolvedType?.values ?? {})])
    .filter((name) => !/_(UNKNOWN|UNSPECIFIED)$/.test(name));
  const explained = new Set([...stdout.matchAll(/^\| `(.*?)` \|.* [^|\s]+ \|$/gm)].map(([, name]) => name));
  expect(fields.length).toBeGreaterThan(200);
  expect([...flags, ...fields].filter((name) => !explained.has(name.replaceAll('|', '\\|')))).toEqual([]);
  expect(stdout.match(/^.*\| +\|$/gm)).toBeNull();
  const part = await cli(['reference', 'probes']);
  expect([stdout.includes(part.stdout.slice(part.stdout.indexOf('## '))), part.stdout.match(/^## .*/gm)]).toEqual([
    true,
    ['## Probe files'],
  ]);
});

test('a wrong flag, value, command, script, link or anchor is found', async () => {
  const text = [
    '# Planted',
    '[Gone](gone.md), [no heading](hosts.md#nowhere), [fine](hosts.md#ssh), `verbslab hosts forget`, `npm run nothing`',
    "```sh\nverbslab run a.textpb --locally\nsbatch --wrap 'verbslab run a.textpb --mtu 1500'\n```",
    '| Flag | Does |\n| --- | --- |\n| `--fast` | Nothing |\n',
  ].join('\n');
  const planted = { path: 'docs/planted.md', text };
  expect(brokenLinks(planted)).toEqual([
    'docs/planted.md:2: there is no docs/gone.md',
    'docs/planted.md:2: docs/hosts.md has no heading #nowhere',
  ]);
  const expected = ["unknown option '--locally'", 'not an RDMA MTU', "command 'forget'", 'no script nothing', '--fast'];
  expect(await wrongCommands(planted)).toEqual(expected.map((words) => expect.stringContaining(words)));
});

test('every file that a page shows passes check, without a warning', async () => {
  const { folder, shown } = readersFolder();
  expect(shown.length).toBeGreaterThan(3);
  const { stdout } = await cli(['check', ...shown], { cwd: folder });
  expect(stdout).toBe(shown.map((name) => `${name}: ok\n`).join(''));
});

test('the examples are found from a folder that has none', async () => {
  const { stdout } = await cli(['check', 'examples/campaigns/sweep.textpb'], { cwd: scratchFolder() });
  expect(stdout).toBe(`${join(projectRoot, 'examples', 'campaigns', 'sweep.textpb')}: ok\n`);
});

test.skipIf(lacksSshd())(
  'a reader can type the commands, page after page',
  { timeout: 300_000 },
  async ({ annotate }) => {
    const lab = sshLab();
    const [first, second] = await lab.addHosts(['first', 'second']);
    // Whatever a page calls a host, it is one of these two.
    lab.configure(`Host *1\n Port ${first.port}\nHost *\n HostName 127.0.0.1\n Port ${second.port}\n User ${USER}`);
    mkdirSync(join(lab.folder, '.ssh'));
    cpSync(lab.sshConfig, join(lab.folder, '.ssh', 'config'));
    const { folder } = readersFolder();
    const typed = new Set<string>();
    const passedOver = [];
    for (const example of pages.flatMap(commandsOf).filter(({ kind }) => kind !== 'inline')) {
      const why = whyNotRun(example);
      if (why) {
        passedOver.push(`${example.place}: ${example.text}\n  ${why}`);
        continue;
      }
      const args = shortened(invocationIn(example.text).args);
      if (typed.has(args.join(' '))) continue;
      typed.add(args.join(' '));
      const { status, stdout, stderr } = await cli(args, { cwd: folder, env: lab.env });
      expect.soft(allowedStatuses(args, stdout), `${example.place}: ${example.text}\n${stderr}`).toContain(status);
    }
    await annotate(`Ran ${typed.size} commands. Not run:\n${passedOver.join('\n')}`);
    expect(typed.size).toBeGreaterThan(20);
  },
);
