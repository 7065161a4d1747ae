// Stores a release's data folder, unless it is stored already, and that release's answers about it.
// Usage: node test/support/releases/store.mjs CHECKOUT, where CHECKOUT is the release's, and is built.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { SshLab } from '../sshd-server.mjs';
import { askCalls, askCommands, askHelp, membersOf } from './ask.mjs';
import { makeFolder } from './make-folder.mjs';
import { calls, commands } from './questions.mjs';
import { copyEdited, ROOT, releasesFolder, revalidateHeadings, unpack } from './stored-folder.mjs';

const checkout = resolve(process.argv[2]);
const program = join(checkout, 'dist', 'verbslab.cjs');
const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const stored = (name) => join(releasesFolder, version, name);
const scratch = mkdtempSync(join(tmpdir(), 'verbslab-release-'));

async function storeFolder(root) {
  const lab = new SshLab();
  mkdirSync(root);
  const ids = await makeFolder(program, root, lab).finally(() => lab.close());
  // A killed leader's scratch files are binary, and nothing reads them.
  for (const name of readdirSync(root, { recursive: true }))
    if (/\.(reserve|spool)$/.test(name)) rmSync(join(root, name));
  copyEdited(root, stored('folder'), (text) => text.replaceAll(root, ROOT).replaceAll(lab.folder, `${ROOT}/ssh`));
  writeFileSync(stored('ids.json'), `${JSON.stringify(ids, null, 2)}\n`);
}

async function helpFrom(parents) {
  const lists = await askHelp(program, scratch, parents);
  const below = parents.flatMap((parent, index) =>
    lists[index].filter((item) => /^(?!-|help$)/.test(item)).map((name) => `${parent} ${name}`),
  );
  return [...parents.map((parent, index) => [parent, lists[index]]), ...(below.length ? await helpFrom(below) : [])];
}

async function apiMembers() {
  const entryPoints = ['src-shared', 'proto'].map((top) => join(checkout, top, 'api', 'api.ts')).filter(existsSync);
  const outfile = join(scratch, 'api.mjs');
  buildSync({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  return membersOf((await import(outfile)).api);
}

/** One line for each question. */
function storeAnswers(name, entries) {
  const lines = entries.map(([question, answer]) => `${JSON.stringify(question)}: ${JSON.stringify(answer)}`);
  writeFileSync(stored(name), `{\n${lines.join(',\n')}\n}\n`);
}

/** Drops what is no answer about the folder: the moment of asking, and the examples that ship with the program. */
function lasting(question, answer) {
  if (/^judge .*--threshold/.test(question)) delete answer.json.judgedAt;
  if (question === 'experiments.library') delete answer.json.examples;
  return [question, answer];
}

try {
  if (!existsSync(stored('folder'))) await storeFolder(join(scratch, 'made'));
  for (const { name, questions, ask } of [
    { name: 'commands', questions: commands, ask: askCommands },
    { name: 'calls', questions: calls, ask: askCalls },
  ]) {
    const root = join(scratch, name);
    const ids = unpack(version, root);
    if (name === 'calls') revalidateHeadings(root);
    const answers = await ask(program, root, ids, questions);
    storeAnswers(
      `${name}.json`,
      questions.map((question, index) => lasting(question, answers[index])),
    );
  }
  storeAnswers('help.json', await helpFrom(['verbslab']));
  writeFileSync(stored('api.json'), `${JSON.stringify(await apiMembers(), null, 2)}\n`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
