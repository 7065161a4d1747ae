// Followers that stay for all the runs of a file, led from this process. Under emulation an agent takes far longer
// to start than to run an experiment.
import { afterAll, expect, vi } from 'vitest';
import { loadConfigFile } from '../../src-main/experiment/config-file.ts';
import { completed } from '../../src-main/experiment/experiment.ts';
import { loadProbeFile } from '../../src-main/experiment/probes/probe-file.ts';
import { Cluster } from '../../src-main/leader/cluster.ts';
import { recordRun } from '../../src-main/results/record/recorded-run.ts';
import { launcherOn } from '../../src-main/session/launchers.ts';
import { exitStatusFor } from '../../src-main/shells/cli/exit-status.ts';
import { targetFrom } from '../../src-main/shells/cli/options/target-options.ts';
import { terminalPrompter } from '../../src-main/shells/cli/terminal-prompter.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { runArguments, savedRun } from '../support/experiments.mjs';
import { expectNoAgents, labHosts, sharedFolder } from './lab.ts';

interface Placement {
  /** Two followers are both on lab1, unless this puts one on each host. A third is always on lab2. */
  apart?: boolean;
  fabric?: FabricSettings;
}

async function open(sshConfig: string): Promise<Cluster> {
  vi.stubEnv('VERBSLAB_HOME', sharedFolder());
  const launcher = await launcherOn(
    await targetFrom({ hosts: 'lab1 followers=2\nlab2', sshConfig }),
    terminalPrompter(),
  );
  return Cluster.open(launcher, { groupSize: 3, signal: new AbortController().signal, onEvent() {} });
}

/** Call it once, at the top of a file. It gives the function that runs an experiment and reads what was saved. */
export function lastingCluster() {
  let opening: Promise<Cluster> | undefined;
  afterAll(async () => {
    await (await opening)?.close();
    vi.unstubAllEnvs();
    await expectNoAgents();
  });

  return async (config: object, { apart, fabric }: Placement = {}) => {
    const { sshConfig } = await labHosts();
    opening ??= open(sshConfig);
    const cluster = await opening;
    expect(cluster.members.map(({ host }) => host)).toEqual(['lab1', 'lab1', 'lab2']);
    const members = cluster.members
      .slice(apart ? 1 : 0)
      .map((member) => ({ ...member, settings: { ...member.settings, ...fabric } }));

    const folder = sharedFolder();
    const [, configFile, , out] = runArguments(folder, config);
    const experiment = completed((await loadConfigFile(configFile)).config);
    const probes = await loadProbeFile(undefined);
    const { record } = await recordRun({ experiment, folder: out, tags: [], warnings: [], target: 'lab' }, (context) =>
      cluster.run({ ...context, experiment, probes, members }),
    );
    return { status: exitStatusFor(record.problems), ...savedRun(folder) };
  };
}
