import { isSelection } from '../../src-shared/model/hosts/host-list.ts';
import { type FabricSettings, TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import { inputError, type Problem } from '../../src-shared/model/problem.ts';
import { refuseUnlessLinux } from '../storage/platform.ts';
import { allOrProblems } from './all-or-problems.ts';
import { selectionWarnings } from './device-selection.ts';
import type { AgentProcess, LaunchContext, Member } from './launcher.ts';
import { adaptersOf, type HostLauncher, inventoryOf, lostAgent } from './launching.ts';
import { agentProcess } from './local-process.ts';

const HOST = 'localhost';
const DEFAULT_FOLLOWERS = 2;

function startAgent(env: Readonly<Record<string, string>> = {}): AgentProcess {
  const child = agentProcess(env);
  const ended = new Promise<Problem>((resolve) => {
    child.on('error', ({ message }) =>
      resolve({ kind: 'resources', code: 'agent-not-started', message: `could not be started: ${message}.` }),
    );
    child.on('exit', (status, signal) => resolve(lostAgent({ status, signal })));
  });
  const kill = async (): Promise<void> => void child.kill('SIGKILL');
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, ended, kill, hostAnswers: () => true };
}

async function launch(settings: FabricSettings, context: LaunchContext): Promise<Member[]> {
  const start = async (id: number): Promise<Member> => {
    const alias = `local-${id}`;
    return { alias, host: HOST, settings, agent: await context.adopt(startAgent(), alias) };
  };
  const startFrom = (firstId: number, count: number): Promise<Member[]> =>
    allOrProblems(Array.from({ length: count - firstId }, (_, index) => start(firstId + index)));
  if (!isSelection(settings.device)) return startFrom(0, context.groupSize ?? DEFAULT_FOLLOWERS);

  const first = await start(0);
  const selected = [
    ...adaptersOf([{ name: HOST, inventory: await inventoryOf(first.agent), settings }], context).values(),
  ];
  const adapters = selected.flatMap((host) => host.adapters);
  for (const warning of selectionWarnings(selected)) context.onWarning(warning);
  const rest = await startFrom(1, context.groupSize ?? Math.max(DEFAULT_FOLLOWERS, adapters.length));
  return [first, ...rest].map((spec, id) => ({
    ...spec,
    settings: { ...settings, device: adapters[id % adapters.length] ?? settings.device },
  }));
}

/** Followers as children of this process: on `tcp` over loopback, unless the settings name a device. */
export function localLauncher(settings: FabricSettings, followers?: number): HostLauncher {
  refuseUnlessLinux('Running followers on this computer');
  const device = settings.device ?? TCP_DEVICE;
  const chosen = device === TCP_DEVICE ? { address: '127.0.0.1', ...settings, device } : settings;
  return {
    description: 'local',
    isLocal: true,
    async launch(context) {
      const groupSize = context.groupSize ?? followers;
      if (followers !== undefined && groupSize !== followers)
        throw inputError(
          `${followers} followers were asked for, but the config's group_size is ${groupSize}.`,
          'Leave out one of the two.',
        );
      context.onProgress({ host: HOST, step: 'starting' });
      try {
        const specs = await launch(chosen, { ...context, groupSize });
        context.onProgress({ host: HOST, step: 'ready' });
        return specs;
      } catch (error) {
        context.onProgress({ host: HOST, step: 'failed' });
        throw error;
      }
    },
    wantedHosts: () => [{ name: HOST }],
    startAgent: async (_host, env) => startAgent(env),
    async close() {},
  };
}
