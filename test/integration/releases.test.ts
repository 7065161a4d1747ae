// A program that was written against a release must keep working. docs/testing.md says what to do when this fails.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { api } from '../../src-shared/api/api.ts';
import { cli, cliPath } from '../support/cli.ts';
import { askCalls, askCommands, askHelp, membersOf } from '../support/releases/ask.mjs';
import { corrections } from '../support/releases/corrections.ts';
import { differences } from '../support/releases/differences.ts';
import { releasesFolder, revalidateHeadings, unpack } from '../support/releases/stored-folder.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'verbslab-test-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

describe.each(readdirSync(releasesFolder))('what release %s answered', (release) => {
  const stored = (name: string) => JSON.parse(readFileSync(join(releasesFolder, release, `${name}.json`), 'utf8'));

  describe.each([
    ['commands', askCommands],
    ['calls', askCalls],
  ])('to %s', (name, ask) => {
    const released = stored(name);
    const questions = Object.keys(released);
    let answers: unknown[];
    beforeAll(async () => {
      const root = join(scratch, release, name);
      const ids = unpack(release, root);
      // So the commands list the runs from their records, and the calls from the release's cache.
      if (name === 'calls') revalidateHeadings(root);
      answers = await ask(cliPath, root, ids, questions);
    });

    test.each(questions.map((question, index) => ({ question, index })))('$question', ({ question, index }) => {
      const own = (corrections[release] ?? []).filter((correction) => correction.questions.includes(question));
      const corrected = new Map(own.map(({ at, now }) => [at, now]));
      expect(differences(released[question], answers[index], corrected), question).toEqual([]);
      expect([...corrected.keys()], 'corrections of places that the answer does not have').toEqual([]);
    });
  });

  test('to --help: every command, flag and choice', async () => {
    const released = Object.entries<string[]>(stored('help'));
    const today = await askHelp(cliPath, scratch, Object.keys(stored('help')));
    const lost = released.flatMap(([command, items], index) =>
      items.filter((item) => !today[index].includes(item)).map((item) => `${command} ${item}`),
    );
    expect(lost).toEqual([]);
  });

  test("about the API's calls, downloads and events", () => {
    expect(membersOf(api)).toEqual(expect.arrayContaining(stored('api')));
  });

  test('its queue runs, and its interrupted campaign goes on where it stopped', async () => {
    const root = join(scratch, release, 'queue');
    const { halfDone, queued, agreed } = unpack(release, root);
    const verbslab = async (...args: string[]) => {
      const { status, stdout, stderr } = await cli(args, { env: { VERBSLAB_HOME: join(root, 'data') } });
      expect(status, stderr).toBe(0);
      return stdout;
    };
    for (const args of [['cancel', agreed], ['resume', halfDone], ['resume'], ['run']])
      await verbslab('queue', ...args);
    const { campaigns } = JSON.parse(await verbslab('campaigns', '--json'));
    for (const id of [halfDone, queued]) {
      expect(campaigns).toContainEqual(expect.objectContaining({ id, state: 'passed', passedCount: 2 }));
    }
  });
});

test('an answer may gain fields and last columns, and nothing else', () => {
  const was = { json: { list: [{ a: 0 }], none: null }, csv: [['a', 'b']] };
  const more = { json: { list: [{ a: 0, b: 1 }], none: null, added: 1 }, csv: [['a', 'b', 'c']] };
  const placesIn = (now: object, corrected?: Map<string, unknown>) =>
    differences(was, { ...was, ...now }, corrected).map((line) => line.split(':')[0]);
  expect(placesIn(more)).toEqual([]);
  expect(placesIn({ json: { list: [{ a: '0' }] } })).toEqual(['json.list.0.a', 'json.none']);
  expect(placesIn({ json: { list: [{ a: 0 }, { a: 0 }], none: {} } })).toEqual(['json.list', 'json.none']);
  expect(placesIn({ csv: [['a', 'c', 'b']] })).toEqual(['csv.0.1']);
  expect(placesIn({ csv: [['a']] })).toEqual(['csv.0.1']);
  expect(placesIn({ csv: [['a', 'b'], []] })).toEqual(['csv']);
  expect(placesIn({ csv: [['a', 'c']] }, new Map([['csv.0.1', 'c']]))).toEqual([]);
  expect(placesIn({}, new Map([['csv.0.1', 'c']]))).toEqual(['csv.0.1']);
});
