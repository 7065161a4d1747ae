import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacksSshd, sshLab } from '../../support/sshd.ts';
import { linesOf, sh, workplace } from './campaigns.ts';

const note = (word: string) => sh(`echo ${word} $VERBSLAB_CONFIGURATION $VERBSLAB_TRIAL >>~/trace`);
const hostsFrom = (acquire: string) =>
  `hosts { acquire ${sh(acquire)} release ${sh('echo released $(cat) >>"$TRACE"')} }`;

describe.skipIf(lacksSshd())('a campaign over SSH', () => {
  test('runs its hooks and moves its files on acquired hosts, with one login each', async () => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['a', 'b']);
    const awkward = `it's $HOME; "x"`;
    const agentsWithWord = `for one in /proc/[0-9]*; do grep -qsa "$HOME/.*agent[.]cjs" $one/cmdline && tr '\\0' '\\n' <$one/environ | grep ^WORD=; done`;
    const place = workplace(
      {
        'public.txt': 'for all\n',
        'key.txt': 'hush-hush\n',
        'campaign.textpb': `base_file: "base.textpb" trials: 2 ${hostsFrom('echo a; echo b')}
          configurations {
            name: "hooked"
            env { key: "WORD" value: ${JSON.stringify(awkward)} }
            send { from: "public.txt" to: "in/public.txt" } send { from: "key.txt" private: true }
            set_up ${note('set-up')} before ${note('before')} after ${note('after')} tear_down ${note('down')}
            after ${sh(`{ cat in/public.txt; wc -c <key.txt; echo "$VERBSLAB_HOST $WORD"; ${agentsWithWord}; true; } >out.txt`)}
            fetch: "out.txt"
          }
          configurations { name: "timed" timed_command ${sh('sleep 0.2; echo timed >>~/trace; echo 99 Gb/s', 'on_hosts: 1')} }`,
      },
      lab.env,
    );
    const { status, stdout, stderr } = await place.run(
      'sweep',
      'campaign.textpb',
      '--device',
      'tcp',
      '--ssh-config',
      lab.sshConfig,
      '--json',
    );
    expect(status, stderr).toBe(0);
    const { points, folder } = JSON.parse(stdout);
    const trial = (number: number) => ['before', 'after', 'down'].map((word) => `${word} hooked ${number}`);
    expect(linesOf(join(hosts[0].home, 'trace'))).toEqual(['set-up hooked 1', ...trial(1), ...trial(2)]);
    expect(linesOf(join(hosts[1].home, 'trace'))).toEqual([
      'set-up hooked 1',
      ...trial(1),
      'timed',
      ...trial(2),
      'timed',
    ]);
    for (const host of hosts) {
      const fetched = linesOf(place.runFile(points[2].runId, 'fetched', host.name, 'out.txt'));
      expect(fetched).toEqual(['for all', '10', `${host.name} ${awkward}`, `WORD=${awkward}`]);
      expect(host.logged('Accepted publickey')).toBe(1);
      expect(readdirSync(host.root).filter((name) => name.startsWith('campaign-'))).toEqual([]);
    }
    expect(points[1].commandTimes).toEqual([{ command: 0, host: 'b', elapsedNs: expect.toSatisfy((ns) => ns >= 2e8) }]);
    expect(readFileSync(place.runFile(points[1].runId, 'logs', 'b.timed_command.log'), 'utf8')).toContain(
      '\n99 Gb/s\n',
    );
    const kept = execFileSync('grep', ['-rlE', 'for all|hush-hush', folder], { encoding: 'utf8' });
    expect(kept).toMatch(/^\S+public.txt\n$/);
    expect(place.trace()).toEqual(['released a b']);

    const again = await place.run('rerun', points[0].runId, ...lab.target('b,a'));
    expect(again.stdout, again.stderr).toMatch(/Changed on the hosts[^]*b +host +a +b/);
  });

  test('rerun goes back to the hosts and device of a plain run', async () => {
    const lab = sshLab();
    await lab.addHosts(['a', 'b']);
    const place = workplace({ 'list.txt': 'b\na\n' }, lab.env);
    await place.run('run', 'base.textpb', ...lab.target('list.txt'));
    rmSync(join(place.folder, 'list.txt'));
    const again = JSON.parse((await place.run('rerun', 'last', '--ssh-config', lab.sshConfig, '--json')).stdout);
    expect(again).toMatchObject({
      outcome: 'passed',
      devices: ['tcp'],
      changes: [],
      followers: [{ host: 'b' }, { host: 'a' }],
    });
  });

  test('releases its hosts when acquiring them fails, and loses no point', async () => {
    const place = workplace({
      'campaign.textpb': `base_file: "base.textpb" ${hostsFrom('echo half; echo no quota >&2; exit 1')}`,
    });
    const { status, stdout } = await place.run('sweep', 'campaign.textpb', '--json');
    expect(JSON.parse(stdout)).toMatchObject({
      state: 'failed',
      cause: 'acquire failed: no quota',
      points: [{ state: 'pending' }],
    });
    expect(place.trace()).toEqual(['released half']);
    expect(status).toBe(1);
  });
});
