// Repeats a run from its own folder.

import { join } from 'node:path';
import { groupBy } from '../../src-shared/common/collections.ts';
import type { CampaignTarget } from '../../src-shared/model/campaigns/plan.ts';
import { ALL_DEVICES, type HostEntry } from '../../src-shared/model/hosts/host-list.ts';
import { type FabricSettings, TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { Probe } from '../../src-shared/model/probes/probes.ts';
import { inputError, type Problem } from '../../src-shared/model/problem.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import { loadConfigFile } from '../experiment/config-file.ts';
import { type Plan, planExperiment } from '../experiment/plan.ts';
import type { ConfigOverrides } from '../experiment/read-config.ts';
import type { HostLauncher } from '../hosts/launching.ts';
import { resolveHosts } from '../hosts/lists/resolve-hosts.ts';
import { isSlurmTarget } from '../hosts/slurm/allocation.ts';
import type { Prompter } from '../hosts/ssh/prompter.ts';
import { changesBetween, type HostChange } from '../results/analysis/host-changes.ts';
import { type PointOrigin, readOrigin, writeOrigin } from '../results/campaigns/plan-file.ts';
import type { StoredRun } from '../results/history/stored-run.ts';
import { startingProbesOf } from '../results/probes/probe-store.ts';
import { type RecordedRun, type RunRequest, recordRun } from '../results/record/recorded-run.ts';
import { runFiles } from '../results/run-folder.ts';
import { Site } from '../session/session.ts';
import { launcherOn } from '../studies/sweep/target.ts';

export interface Repeat {
  earlier: RunRecord;
  plan: Plan;
  warnings: Problem[];
  origin: PointOrigin | null;
  probes: Probe[];
}

export interface RerunRequest extends Pick<RunRequest, 'folder' | 'tags' | 'seed' | 'onOpened' | 'onEvent'> {
  /** What is laid over the earlier run's target. A remote one with no hosts leaves the place as it was. */
  target: CampaignTarget;
  prompter: Prompter;
  signal: AbortSignal;
}

export interface Rerun extends RecordedRun {
  /** Null if either run ended before its hosts were inspected. */
  changes: HostChange[] | null;
}

export async function prepareRepeat(
  { path, record: earlier }: StoredRun,
  overrides: ConfigOverrides = {},
): Promise<Repeat> {
  if (earlier.seed === null) {
    throw inputError(`${path} is a report, which does not say where or how it ran.`, "Name a run's folder.");
  }
  const origin = await readOrigin(path);
  if (earlier.patterns.length === 0) {
    throw inputError(
      `Run ${earlier.id} timed a command, so it has no experiment to repeat.`,
      'Run its campaign again.',
    );
  }
  const { config, warnings } = await loadConfigFile(join(path, runFiles.config), overrides);
  if (origin?.hasCommands) {
    const message = `The earlier run was point ${origin.point} of campaign ${origin.campaignId}, whose commands and files are not repeated.`;
    warnings.push({ kind: 'measurement', message });
  }
  return { earlier, plan: planExperiment(config), warnings, origin, probes: await startingProbesOf(path) };
}

/** Each follower's device, and whatever else differs from what would have been chosen, and so must have been given. */
function settingsOf({ followers, hosts }: RunRecord): FabricSettings[] {
  const members = followers.flatMap(({ alias, host, choice }) => {
    const inventory = hosts.find(({ name }) => name === host)?.inventory;
    if (!choice || !inventory) return [];
    const settings = { device: choice.device, ...(choice.device !== TCP_DEVICE && { ibPort: choice.ibPort }) };
    return { alias, inventory, choice, settings };
  });
  if (members.length < followers.length) return [];
  const unasked = chooseFabric(members).choices;
  return members.map(({ choice, settings }, index) => {
    const names = ['gidIndex', 'mtuBytes', 'serviceLevel', 'pkeyIndex', 'trafficClass'] as const;
    const given = names.filter(
      (name) => choice[name] !== undefined && unasked[index] && choice[name] !== unasked[index][name],
    );
    return { ...settings, ...Object.fromEntries(given.map((name) => [name, choice[name]])) };
  });
}

/** The hosts that the run had, in its order, even if their list has changed since. */
async function hostsOf({ target, followers }: RunRecord): Promise<HostEntry[]> {
  const reading = resolveHosts(target);
  if (followers.length === 0) return (await reading).hosts;
  const listed = await reading.then(
    ({ hosts }) => hosts,
    () => [],
  );
  return [...groupBy(followers, ({ host }) => host)].map(([name, seated]) => ({
    ...(listed.find((host) => host.name === name) ?? { name }),
    ...(seated.some(({ alias, choice }) => alias === `${name}/${choice?.device}`) && { device: ALL_DEVICES }),
    followers: seated.length,
  }));
}

async function earlierTarget({ earlier, origin }: Repeat, given: CampaignTarget): Promise<CampaignTarget> {
  if (origin && !origin.target) {
    throw inputError(
      "The run's hosts were acquired for its campaign, and given back.",
      'Add --hosts HOSTS, or --local.',
    );
  }
  const fabric = { ...origin?.target?.fabric, ...given.fabric };
  if (isSlurmTarget(earlier.target)) {
    throw inputError(`The run was on ${earlier.target}.`, 'Add --slurm inside an allocation, or --hosts HOSTS.');
  }
  if (earlier.target === 'local') return { description: 'local', fabric, remote: null };
  const stored = origin?.target?.remote;
  const { ssh, remoteDir = stored?.remoteDir, nodeRuntime = stored?.nodeRuntime } = given.remote ?? { ssh: {} };
  const flags = Object.fromEntries(Object.entries(ssh).filter(([, value]) => value !== undefined));
  const hosts = stored?.hosts ?? (await hostsOf(earlier));
  return {
    description: earlier.target,
    fabric,
    remote: { hosts, ssh: { ...stored?.ssh, ...flags }, remoteDir, nodeRuntime },
  };
}

async function launcherFor(
  repeat: Repeat,
  { target: given, prompter }: RerunRequest,
): Promise<{ launcher: HostLauncher; target: CampaignTarget }> {
  const staysPut = given.remote?.hosts.length === 0;
  const place = staysPut ? await earlierTarget(repeat, given) : given;
  const isSamePlace = staysPut || place.description === repeat.earlier.target;
  const settings = isSamePlace && given.fabric.device === undefined ? settingsOf(repeat.earlier) : [];
  // The launcher adds the address that tcp listens on.
  const isTcp = settings[0]?.device === TCP_DEVICE;
  const target = isTcp ? { ...place, fabric: { ...place.fabric, device: TCP_DEVICE } } : place;
  const inner = await launcherOn(target, prompter);
  const launch: HostLauncher['launch'] = async (context) =>
    (await inner.launch(context)).map((seat, index) => {
      const named = repeat.earlier.followers.findIndex(({ alias }) => alias === seat.alias);
      const own = settings[named < 0 ? index : named];
      if (!own) return seat;
      const { address, ...rest } = seat.settings;
      return {
        ...seat,
        settings: { ...rest, ...(rest.device !== TCP_DEVICE || isTcp ? { address } : {}), ...own, ...given.fabric },
      };
    });
  return { launcher: { ...inner, launch }, target };
}

export async function rerun(repeat: Repeat, request: RerunRequest): Promise<Rerun> {
  const { earlier, plan, warnings, origin } = repeat;
  const { launcher, target } = await launcherFor(repeat, request);
  let folder = '';
  const recorded = await recordRun(
    {
      ...request,
      experiment: plan.config,
      warnings,
      name: earlier.name,
      description: earlier.description,
      target: target.description,
      tags: [...earlier.tags, ...request.tags],
      seed: request.seed ?? earlier.seed ?? undefined,
      onOpened(run) {
        folder = run.folder;
        request.onOpened?.(run);
      },
    },
    async ({ seed, onEvent, signal: cannotWrite }) => {
      const signal = AbortSignal.any([request.signal, cannotWrite]);
      const site = new Site(launcher, { groupSize: plan.config.groupSize, purpose: 'another run', signal, onEvent });
      try {
        if (origin) await writeOrigin(folder, { ...origin, hasCommands: false, target });
        await site.hold();
        await site.open();
        return await site.run(
          { experiment: plan.config, seed, signal, onEvent, probes: repeat.probes },
          origin?.env ?? {},
        );
      } finally {
        await site.close();
      }
    },
  );
  return { ...recorded, changes: changesBetween(earlier, recorded.record) };
}
