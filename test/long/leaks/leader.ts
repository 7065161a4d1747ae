// One long-lived leader, driven through the app's API, and a count of all that it holds.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import type { LiveRun } from '../../../src-shared/api/runs.ts';
import { type ApiClient, connectTo } from '../../support/api.ts';
import { startServer } from '../../support/browser.ts';
import { scratchFolder } from '../../support/cli.ts';
import { filesIn } from '../../support/folders.ts';
import { killProcess, processesMarked } from '../../support/processes.ts';
import { sshLab } from '../../support/sshd.ts';
import { configText } from '../../unit/experiment/configs.ts';

export type Holdings = Record<
  'heapBytes' | 'residentBytes' | 'listeners' | 'timers' | 'descriptors' | 'temporaryFiles' | 'processes',
  number
>;

const configOf = (traffic: string) =>
  configText({ group: 'group_size: 2', time: 'experiment_time { seconds: 600 }', traffic });
// A count ends it, since a busy machine can miss a short window altogether.
const [brief, endless] = [configOf('max_ops_to_initiate: 100'), configOf('')];
const until = <Result>(look: () => Promise<Result> | Result) => vi.waitUntil(look, { timeout: 900_000, interval: 40 });

export async function watchedLeader(...preloads: string[]) {
  const [lab, temporary] = [sshLab(), scratchFolder()];
  const places = { TMPDIR: temporary, XDG_RUNTIME_DIR: temporary };
  await lab.addHost('a', { env: places });
  const required = ['census.cjs', ...preloads].map(
    (name) => `--require ${JSON.stringify(join(import.meta.dirname, name))}`,
  );
  const server = await startServer({ env: { ...lab.env, ...places, NODE_OPTIONS: required.join(' ') } });
  const { pid } = server.child;
  const others = () => processesMarked('TMPDIR', temporary).filter((one) => one.pid !== pid);
  const hosts = [{ name: 'a', sshConfig: lab.sshConfig, followers: 2, device: 'tcp' }];
  const first = await connectTo(server.address);
  await first.call('hosts.create', { name: 'lab', source: { text: JSON.stringify({ hosts }) } });
  first.close();

  async function run(api: ApiClient, kind: string): Promise<void> {
    const liveWhen = (holds: (live: LiveRun) => unknown) =>
      until(() => api.call('runs.live').then(({ run: live }) => (live.outcome !== 'running' || holds(live)) && live));
    const remote = kind === 'over SSH' && { kind: 'list', name: 'lab' };
    const target = remote || { kind: 'local', fabric: kind === 'no such device' ? { device: 'none0' } : {} };
    const text = /stopped|killed/.test(kind) ? endless : brief;
    const id = await api.call('runs.start', { name: kind, text, target, tags: [] });
    if (/in traffic/.test(kind)) await liveWhen(({ phases }) => phases.traffic);
    if (/stopped/.test(kind)) await api.call('runs.stop', { id });
    if (/killed/.test(kind)) killProcess(others().find(({ command }) => command.includes('agent.cjs')).pid);
    const { outcome, problems } = await liveWhen(() => false);
    const expected = /stopped/.test(kind) ? 'interrupted' : /killed|no such/.test(kind) ? 'failed' : 'passed';
    expect(outcome, JSON.stringify({ kind, problems })).toBe(expected);
    await api.call('runs.open', { id });
    await api.call('runs.series', { id });
    if (remote) expect(await api.download('runs.export', { id, format: 'html' })).toContain(id);
  }

  async function campaign(api: ApiClient, trials: number): Promise<void> {
    const text = `base { ${brief} } trials: ${trials} configurations { name: "a" before { args: "true" } }`;
    const proposal = {
      name: 'many',
      text,
      folder: '',
      target: { kind: 'local' },
      onOwnHosts: false,
      lane: 'normal',
      tags: [],
    };
    const { digest } = (await api.call('campaigns.add', proposal)) as { digest: string };
    const id = await api.call('campaigns.add', { ...proposal, consent: digest });
    await until(
      async () =>
        (await api.call('app.activities')).length === 0 &&
        (await api.call('campaigns.list')).queue.entries.length === 0,
    );
    expect((await api.call('campaigns.open', { id })).results.state).toBe('passed');
  }

  return {
    /** From a page of its own: runs of these kinds, and then a campaign of so many points. Returns the history's length. */
    async visit(kinds: readonly string[], points: number): Promise<number> {
      const api = await connectTo(server.address);
      for (const kind of kinds) await run(api, kind);
      if (points > 0) await campaign(api, points);
      await until(async () => (await api.call('app.activities')).length === 0);
      const { runs, unreadable } = await api.call('runs.history');
      expect(unreadable).toEqual([]);
      api.close();
      return runs.length;
    },

    /** The least of a few looks, since connections take a moment to close and the queue is looked at now and then. */
    async holdings(): Promise<Holdings> {
      const looks: Holdings[] = [];
      while (looks.length < 3) {
        await sleep(3000);
        server.output.stdout = '';
        server.child.kill('SIGUSR2');
        const [, counts] = await until(() => /^census (.*)\n/m.exec(server.output.stdout));
        const leftOver = filesIn(server.home).filter((name) =>
          /\.tmp$|\/\.(?!headings)|^(claims|work|private)\//.test(name),
        );
        const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
        looks.push({
          ...JSON.parse(counts),
          descriptors: readdirSync(`/proc/${pid}/fd`).length,
          temporaryFiles: readdirSync(temporary).length + leftOver.length,
          processes: new Set([...others().map((one) => one.pid), ...children.map(Number)]).size,
        });
      }
      expect(server.output.stderr).not.toMatch(/MaxListeners|Error/);
      const least = Object.keys(looks[0]).map((name) => [name, Math.min(...looks.map((look) => look[name]))]);
      return Object.fromEntries(least);
    },
  };
}
