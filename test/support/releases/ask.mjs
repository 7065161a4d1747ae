// Puts questions to a built program from the outside, so that a release and today's build are asked in the same way.
import { execFile, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'csv-parse/sync';
import { WebSocket } from 'ws';
import { ROOT } from './stored-folder.mjs';

const DEADLINE_MS = 150_000;

export const optionsFor = (root, env = {}) => ({
  cwd: root,
  env: { ...process.env, VERBSLAB_HOME: join(root, 'data'), ...env },
  timeout: DEADLINE_MS,
  maxBuffer: 2 ** 26,
});

const withIds = (question, ids) => question.replaceAll(/\$(\w+)/g, (_, name) => ids[name]);

/** The form of an answer follows from its question. Of a page, only that there is one is promised. */
function contentOf(question, text) {
  if (text === '') return {};
  if (/\bhtml\b/.test(question)) return { isPage: /^<!doctype html>.*<\/html>\s*$/is.test(text) };
  if (/\bcsv\b/.test(question)) return { csv: parse(text) };
  return /\btextpb"|--format textpb/.test(question) ? { text } : { json: JSON.parse(text) };
}

async function inTurn(program, root, commands) {
  const args = [join(import.meta.dirname, 'in-turn.cjs'), program, JSON.stringify(commands)];
  const { stdout } = await promisify(execFile)(process.execPath, args, optionsFor(root));
  return JSON.parse(stdout.replaceAll(root, ROOT));
}

/** Each question is a command line, with no spaces inside its words. */
export async function askCommands(program, root, ids, questions) {
  const commands = questions.map((question) => withIds(question, ids).split(' '));
  const results = await inTurn(program, root, commands);
  return results.map(({ status, stdout }, index) => ({ status, ...contentOf(questions[index], stdout) }));
}

/** What `--help` lists: the commands below, and the flags, each with whether it takes a value, and its choices. */
export async function askHelp(program, root, commands) {
  const helps = commands.map((command) => [...command.split(' ').slice(1), '--help']);
  return (await inTurn(program, root, helps)).map(({ stdout }) => {
    const listing = stdout.split('\nFirst steps:')[0].replace(/\nArguments:.*?\n\n/s, '\n');
    const items = listing.replaceAll(/\n {3,}/g, ' ').match(/(?<=^ {2})\S.*/gm);
    return items.flatMap((item) => {
      const [term] = item.split('  ');
      if (!term.startsWith('-')) return term.split(' ')[0];
      const choices = JSON.parse(`[${/\(choices: ("[^"]*"(?:, "[^"]*")*)/.exec(item)?.[1] ?? ''}]`);
      const values = [...choices.map((choice) => ` ${choice}`), / [<[]/.test(term) ? ' VALUE' : ''];
      return term.match(/(?<=^|, )-[\w-]+/g).flatMap((flag) => values.map((value) => flag + value));
    });
  });
}

/** Starts `serve`, and gives `work` a function that sends a request and resolves to its envelope. */
export async function whileServing(program, root, work) {
  const server = spawn(process.execPath, [program, 'serve'], {
    ...optionsFor(root),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(server, 'close');
  const signal = AbortSignal.timeout(DEADLINE_MS);
  try {
    const { host, origin, searchParams } = new URL(String(await once(server.stdout, 'data', { signal })));
    const socket = new WebSocket(`ws://${host}/${searchParams.get('token')}/socket`);
    await once(socket, 'open', { signal });
    return await work(async (name, args, type = 'call') => {
      socket.send(JSON.stringify({ id: 1, type, name, args }));
      for await (const [data] of on(socket, 'message', { signal })) {
        const { envelope } = JSON.parse(data);
        if (!envelope) continue;
        if (type === 'call' || !envelope.ok) return envelope;
        return { ok: true, value: await (await fetch(origin + envelope.value, { signal })).text() };
      }
    });
  } finally {
    server.kill();
    await closed;
  }
}

/** Each question is a call's name, and after a space its arguments as JSON. */
export function askCalls(program, root, ids, questions) {
  return whileServing(program, root, async (send) => {
    const answers = [];
    for (const question of questions) {
      const [, name, args] = /^(\S+) ?(.*)/.exec(withIds(question, ids));
      const type = name.endsWith('.export') ? 'download' : 'call';
      const envelope = await send(name, args ? JSON.parse(args) : undefined, type);
      const { ok, value, problems } = JSON.parse(JSON.stringify(envelope).replaceAll(root, ROOT));
      if (!ok) answers.push({ ok, kinds: problems.map(({ kind }) => kind) });
      else answers.push({ ok, ...(type === 'call' ? { json: value } : contentOf(question, value)) });
    }
    return answers;
  });
}

/** Such as "call runs.open". */
export function membersOf(api) {
  return Object.entries(api).flatMap(([area, members]) =>
    Object.entries(members).map(([name, { kind }]) => `${kind} ${area}.${name}`),
  );
}
