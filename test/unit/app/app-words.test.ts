import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAst } from 'vite';
import { expect, test } from 'vitest';
import { appRemedies, inAppWords } from '../../../src-renderer/ui/app-words.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { fromStatus, toStatus } from '../../../src-shared/wire/status.ts';
import { projectRoot } from '../../support/cli.ts';
import { madeUpMembers } from '../../support/made-up-host.ts';

/** Code whose words the app never shows, and shell scripts. */
const ELSEWHERE = /shells\/|reports\/|slurm|by-hand|generated|deploy\/scripts|agent\/(heap|main)/;
/** The app has no Slurm, no choice of pods, and no roles that are started by hand. */
const COMMAND_LINE_ONLY = /slurm|pods|verbslab (leader|follower)/i;
const FLAG_OR_COMMAND = /(^| |(?<!var)\()--(?!version)[a-z$]|[`"]verbslab [a-z]/;
const NAMES_BOTH = /[A-Z]\w+ screen/;

const read = (file: string) => readFileSync(join(projectRoot, file), 'utf8');
const codes = new Set(read('src-shared/model/problem-codes.ts').match(/(?<=')[a-z-]+(?=')/g));
const childrenOf = (node) =>
  Object.values(node)
    .flat()
    .filter((child) => child?.type);
const within = (node) => [node, ...childrenOf(node).flatMap(within)];
const textOf = (node) =>
  node.quasis?.map(({ value }) => value.cooked).join('$') ?? (node.type === 'Literal' && node.value);

/** Each sentence that names a flag or a command, with the codes that stand nearest to it in its function. */
function flagged(node, around = []) {
  const text = textOf(node);
  if (typeof text !== 'string') return childrenOf(node).flatMap((child) => flagged(child, [node, ...around]));
  if (!/\w \w/.test(text) || !FLAG_OR_COMMAND.test(text) || COMMAND_LINE_ONLY.test(text) || NAMES_BOTH.test(text))
    return [];
  const nearest = around
    .slice(0, -1)
    .find((outer) => /Function/.test(outer.type) || within(outer).some((one) => codes.has(textOf(one))));
  const [parent] = around;
  const isMessage =
    (parent.key ?? parent.id)?.name === 'message' || parent.arguments?.find((one) => !codes.has(textOf(one))) === node;
  return [
    {
      text,
      isMessage,
      codes: nearest
        ? within(nearest)
            .map(textOf)
            .filter((one) => codes.has(one))
        : [],
    },
  ];
}

const flaggedIn = (source: string) => flagged(parseAst(source, { lang: 'ts' }));
const lacksWords = (found) => found.isMessage || !found.codes.some((code) => code in appRemedies);

test("a problem names a flag or a command only in its remedy, and the app has its own words for the problem's code", () => {
  const found = ['agent', 'src-shared', 'src-main']
    .flatMap((folder) =>
      readdirSync(join(projectRoot, folder), { recursive: true, encoding: 'utf8' }).map((name) => `${folder}/${name}`),
    )
    .filter((file) => file.endsWith('.ts') && !ELSEWHERE.test(file))
    .map(read)
    .filter((source) => /--[a-z$]|verbslab [a-z]/.test(source))
    .flatMap(flaggedIn);
  expect(found.filter(lacksWords)).toEqual([]);
  expect(Object.keys(appRemedies).filter((code) => !found.some((one) => one.codes.includes(code)))).toEqual([]);
  expect(Object.values(appRemedies).filter((words) => FLAG_OR_COMMAND.test(words))).toEqual([]);
});

test.each([
  "throw inputError('It is wrong.', 'Leave out --mtu.');",
  "throw inputError('It is wrong.', 'Run `verbslab doctor` first.', 'disk-full');",
  "warn({ code: 'no-such-gid', message: 'The value of --gid-index is wrong.' });",
])('that check finds %s', (source) => {
  expect(flaggedIn(source).filter(lacksWords)).toHaveLength(1);
});

test("the app's words keep what is particular to the problem, also over the wire", async () => {
  const [problem] = chooseFabric(await madeUpMembers([{ adapters: [] }])).problems;
  expect(problem.remedy).toMatch(/^If one is fitted.* use --device tcp\.$/);
  expect(inAppWords(fromStatus(toStatus(problem))).remedy).toBe(
    'If one is fitted (see lspci), load its driver and ib_uverbs. To test without RDMA, set Device to tcp.',
  );
});

test('a problem keeps its own words where the app has none, or lacks a value for them', () => {
  const said = { kind: 'command', message: 'tune said: usage: tune --mtu 1024', remedy: 'Leave out --gid-index.' };
  for (const code of ['unstated', 'path-mtu', 'constructor'])
    expect(inAppWords({ ...said, code })).toEqual({ ...said, code });
});
