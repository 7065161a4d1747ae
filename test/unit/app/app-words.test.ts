import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inAppWords } from '../../../src-renderer/ui/app-words.ts';
import { projectRoot } from '../../support/cli.ts';

/** Code that the app never reaches, and flags that are not ours. */
const ELSEWHERE = /shells\/|slurm|by-hand|rerun|generated|campaign-report|deploy\/scripts|choose-tcp|agent\/main/;
const OUR_FLAG =
  /--(device|gid-index|mtu|traffic-class|remote-dir|node-runtime|accept-new-host-keys|time|out|local|baseline|campaigns|identity|known-hosts|ssh-config|probes|tag)(?![\w-]|':)|verbslab (doctor|fabric|hosts|queue|runs|sweep)\b/;

test("every remedy that the app can show names its controls, and not the command line's flags", () => {
  const files = ['agent', 'src-shared', 'src-main'].flatMap((folder) =>
    readdirSync(join(projectRoot, folder), { recursive: true, encoding: 'utf8' }).map((name) => `${folder}/${name}`),
  );
  const lines = files
    .filter((file) => file.endsWith('.ts') && !ELSEWHERE.test(file))
    .flatMap((file) => readFileSync(join(projectRoot, file), 'utf8').split('\n'))
    .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line) && OUR_FLAG.test(line))
    .map((line) => line.replaceAll(/\$\{.*?\}/g, '1'));
  expect(lines.length).toBeGreaterThan(20);
  expect(lines.map(inAppWords).filter((line) => OUR_FLAG.test(line))).toEqual([]);
});

test("a user's own command keeps its flags", () => {
  const said = 'before: tune exited with status 2. It said: usage: tune --device NAME --mtu 1024 --time 5';
  expect(inAppWords(said)).toBe(said);
  expect(inAppWords('--gid-index has no effect on the tcp device.')).toBe(
    "The host's GID index has no effect on the tcp device.",
  );
});
