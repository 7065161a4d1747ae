// From a list of hosts to running followers, however the agents are started.

import { sumOf } from '../../src-shared/common/collections.ts';
import { hostsOf, listRanges } from '../../src-shared/common/many-hosts.ts';
import { counted } from '../../src-shared/common/units.ts';
import { type HostEntry, isSelection } from '../../src-shared/model/hosts/host-list.ts';
import type { FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { inputError, type Problem, ProblemError, problemsOf, throwIfAny } from '../../src-shared/model/problem.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import { chosenHosts, excludedWarnings, skippedWarnings } from './absent-hosts.ts';
import { allOrProblems } from './all-or-problems.ts';
import { type SelectedAdapters, selectionWarnings } from './device-selection.ts';
import { throwIfInterrupted } from './failures.ts';
import { fabricSettingsFor, followerCountOf, followersOn } from './follower-specs.ts';
import type { Agent, AgentProcess, FollowerSpec, HostProgress, LaunchContext, Member } from './launcher.ts';
import { adaptersOf, inventoryOf } from './launching.ts';

/** Until one has told, hosts whose device is a selection are thought to have this many, so that few are woken in vain. */
const USUAL_MOST_ADAPTERS = 8;

/** The words for where the hosts come from, and for what to do if they are too few. */
export interface HostSource {
  name: string;
  unit: string;
  remedy: string;
}

export interface Place {
  hosts: readonly HostEntry[];
  /** Only what was given. It replaces the hosts' own settings. */
  fabric: FabricSettings;
  source: HostSource;
}

export type Report = (progress: Omit<HostProgress, 'host'>) => void;

export interface FirstAgent {
  agent: Agent;
  /** The one by which the host was reached, if that is known. */
  address: string | undefined;
}

export interface AgentStarter {
  /** Reaches the host and adopts an agent there. */
  first(host: HostEntry, logName: string, report: Report): Promise<FirstAgent>;
  another(host: string): Promise<AgentProcess>;
}

/** A host whose first agent is running. */
interface Reached extends FirstAgent {
  entry: HostEntry;
  /** Where its device is a selection, or it may have to be skipped. */
  inventory: Inventory | undefined;
}

interface Woken {
  name: string;
  first: Agent;
  specs: FollowerSpec[];
  selected: SelectedAdapters | undefined;
}

function warningsOf(woken: readonly Woken[]): Problem[] {
  return selectionWarnings(woken.flatMap(({ selected }) => selected ?? []));
}

function tooFew({ hosts, source }: Place, groupSize: number, followerCount: number): ProblemError {
  const places = followerCount === hosts.length ? '' : `, with ${counted(followerCount, 'follower')} in all`;
  return inputError(
    `The config's group_size is ${groupSize}, but ${source.name} has only ${counted(hosts.length, source.unit)}${places}.`,
    source.remedy,
  );
}

/** Refuses what is plain before any host is asked. */
export function refuseIfTooFew(place: Place, groupSize: number | undefined): void {
  const most = sumOf(place.hosts, (host) => followerCountOf(host, place.fabric) ?? Number.POSITIVE_INFINITY);
  if (groupSize !== undefined && most < groupSize) throw tooFew(place, groupSize, most);
}

class FollowerStart {
  readonly #place: Place;
  readonly #context: LaunchContext;
  readonly #starter: AgentStarter;
  readonly #listed: readonly HostEntry[];
  /** The first problem of each host that is skipped. */
  readonly #skipped = new Map<string, Problem>();

  constructor(place: Place, context: LaunchContext, starter: AgentStarter) {
    this.#place = { ...place, hosts: chosenHosts(place.hosts, context) };
    this.#listed = place.hosts;
    this.#context = context;
    this.#starter = starter;
  }

  async run(): Promise<Member[]> {
    const { exclude = [] } = this.#context;
    for (const warning of excludedWarnings(exclude, this.#listed.length)) this.#context.onWarning(warning);
    const woken = await this.#wakeEnough();
    let wanted = this.#context.groupSize ?? Number.POSITIVE_INFINITY;
    const filling = woken.map((one) => {
      const specs = one.specs.slice(0, wanted);
      wanted -= specs.length;
      return this.#onHost(one.name, this.#fill({ ...one, specs }));
    });
    const members = (await allOrProblems(filling)).flatMap((specs) => specs ?? []);
    const fewest = this.#context.groupSize ?? (this.#context.onHostFailed ? 1 : 2);
    if (members.length < fewest) throwIfAny([...this.#skipped.values()]);
    for (const warning of skippedWarnings(this.#skipped, this.#listed.length)) this.#context.onWarning(warning);
    const used = new Set(members.map(({ host }) => host));
    for (const warning of warningsOf(woken.filter(({ name }) => used.has(name)))) this.#context.onWarning(warning);
    if (this.#context.groupSize !== undefined || this.#context.only) this.#noteSurplus(members, woken);
    return members;
  }

  #noteSurplus(members: readonly FollowerSpec[], woken: readonly Woken[]): void {
    const { source } = this.#place;
    const { exclude = [], only } = this.#context;
    const hosts = this.#listed
      .map(({ name }) => name)
      .filter((name) => !exclude.includes(name) && !this.#skipped.has(name));
    const inUse = new Set(members.map(({ host }) => host));
    const usedHosts = inUse.size;
    const unused =
      usedHosts < hosts.length
        ? hosts.filter((name) => !inUse.has(name))
        : woken.flatMap(({ specs }) => specs.map(({ alias }) => alias)).slice(members.length);
    const followerCount = sumOf(woken, ({ specs }) => specs.length);
    if (usedHosts === hosts.length && members.length === followerCount) return;
    const aliases = members.map(({ alias }) => alias);
    const shown = aliases.length > 4 ? `${aliases[0]} to ${aliases.at(-1)}` : aliases.join(', ');
    const used =
      usedHosts < hosts.length
        ? `${usedHosts} of ${counted(hosts.length, source.unit)}`
        : `${members.length} of ${counted(followerCount, 'follower')}`;
    const leftOut =
      usedHosts < hosts.length
        ? `${hosts.length - usedHosts} of ${counted(hosts.length, source.unit)}`
        : `${followerCount - members.length} of ${counted(followerCount, 'follower')}`;
    const why = only
      ? `Using the ${used} that the config names.`
      : `Using the first ${used} (${shown}), because group_size is ${members.length}.`;
    this.#context.onWarning({
      kind: 'input',
      code: 'hosts-left-over',
      message: `${why} Left out: ${listRanges(unused, 32)}.`,
      values: { leftOut },
    });
  }

  /** Hosts past those that are needed are left alone. */
  async #wakeEnough(): Promise<Woken[]> {
    const { hosts, fabric } = this.#place;
    const { groupSize } = this.#context;
    const counts = hosts.map((host) => followerCountOf(host, fabric));
    const wanted = groupSize ?? Number.POSITIVE_INFINITY;
    let reached: Reached[] = [];
    let woken: Woken[] = [];
    let [followerCount, next, guess] = [0, 0, USUAL_MOST_ADAPTERS];
    while (followerCount < wanted && next < hosts.length) {
      const first = next;
      for (let expected = followerCount; expected < wanted && next < hosts.length; next++)
        expected += counts[next] ?? guess;
      const waking = hosts.slice(first, next).map((host) => this.#onHost(host.name, this.#wake(host)));
      reached.push(...(await allOrProblems(waking)).flatMap((one) => one ?? []));
      if (this.#skipsUnusable) reached = await this.#usable(reached);
      woken = this.#placeFollowers(reached);
      followerCount = sumOf(woken, ({ specs }) => specs.length);
      guess = woken.findLast(({ selected }) => selected)?.specs.length ?? guess;
    }
    if (groupSize === undefined || followerCount >= groupSize) return woken;
    throwIfAny([...this.#skipped.values()]);
    const lacking = warningsOf(woken).filter(({ code }) => code === 'rail-missing');
    throw new ProblemError(...tooFew(this.#place, groupSize, followerCount).problems, ...lacking);
  }

  /** A study that goes on without bad hosts in any case judges their adapters itself. */
  get #skipsUnusable(): boolean {
    return this.#context.skipFailedHosts === true && !this.#context.onHostFailed;
  }

  /** Skips each host on which a follower would be refused its port. What is wrong with the whole group is left to the run. */
  async #usable(reached: readonly Reached[]): Promise<Reached[]> {
    const inventories = new Map(reached.map(({ entry, inventory }) => [entry.name, inventory as Inventory]));
    const specs = this.#placeFollowers(reached).flatMap((one) => one.specs);
    const hostOf = new Map(specs.map(({ alias, host }) => [alias, host]));
    const { problems } = chooseFabric(
      specs.map((spec) => ({ ...spec, inventory: inventories.get(spec.host) as Inventory })),
    );
    for (const { hosts: _all, ...problem } of problems.flatMap((one) =>
      hostsOf(one).map((host) => ({ ...one, host })),
    )) {
      const host = hostOf.get(problem.host) ?? problem.host;
      if (this.#skipped.has(host)) continue;
      this.#skipped.set(host, problem);
      this.#context.onProgress({ host, step: 'failed', detail: problem.message });
    }
    const isSkipped = ({ entry }: Reached): boolean => this.#skipped.has(entry.name);
    await Promise.all(reached.filter(isSkipped).map(({ agent }) => agent.dismiss()));
    return reached.filter((one) => !isSkipped(one));
  }

  /** Which of a host's ports are rails shows only beside the other hosts. */
  #placeFollowers(reached: readonly Reached[]): Woken[] {
    const { fabric } = this.#place;
    const inspected = reached.flatMap(({ entry, inventory }) =>
      inventory && isSelection(fabricSettingsFor(entry, fabric).device)
        ? { name: entry.name, inventory, settings: fabricSettingsFor(entry, fabric) }
        : [],
    );
    const selections = adaptersOf(inspected, this.#context);
    return reached.map(({ entry, agent, address }) => {
      const selected = selections.get(entry.name);
      const specs = followersOn(entry, fabric, { adapters: selected?.adapters, sshAddress: address });
      return { name: entry.name, first: agent, specs, selected };
    });
  }

  /** Puts the host's name to a failure. Undefined if it failed and the caller wants to go on without it. */
  async #onHost<Result>(host: string, work: Promise<Result>): Promise<Result | undefined> {
    try {
      return await work;
    } catch (error) {
      const [first, ...rest] = problemsOf(error);
      const isElsewhere = first.host !== undefined && first.host !== host;
      const own = { ...first, host, message: isElsewhere ? `${first.host}: ${first.message}` : first.message };
      this.#context.onProgress({ host, step: 'failed', detail: own.message });
      throwIfInterrupted(this.#context.signal);
      if (this.#context.skipFailedHosts) return void this.#skipped.set(host, own);
      // A jump host's failure keeps that name, so that it is told once and not for every host behind it.
      if (!this.#context.onHostFailed) throw new ProblemError(isElsewhere ? first : own, ...rest);
      this.#context.onHostFailed([own, ...rest]);
      return undefined;
    }
  }

  async #wake(entry: HostEntry): Promise<Reached> {
    const { fabric } = this.#place;
    const { name } = entry;
    const report: Report = (progress) => this.#context.onProgress({ host: name, ...progress });
    const logName = (entry.followers ?? 1) === 1 ? name : `${name}/0`;
    report({ step: 'connecting' });
    const { agent, address } = await this.#starter.first(entry, logName, report);
    const inventory =
      this.#skipsUnusable || isSelection(fabricSettingsFor(entry, fabric).device)
        ? await inventoryOf(agent)
        : undefined;
    return { entry, agent, address, inventory };
  }

  async #fill({ name, first, specs }: Woken): Promise<Member[]> {
    if (specs.length === 0) await first.dismiss();
    const members = await allOrProblems(
      specs.map(async (spec, index) => ({
        ...spec,
        agent: index === 0 ? first : await this.#context.adopt(await this.#starter.another(name), spec.alias),
      })),
    );
    this.#context.onProgress({ host: name, step: 'ready', ...(specs.length === 0 && { detail: 'not needed' }) });
    return members;
  }
}

/** Resolves to the followers in id order. Rejects with a ProblemError that names every bad host. */
export function startFollowers(place: Place, context: LaunchContext, starter: AgentStarter): Promise<Member[]> {
  return new FollowerStart(place, context, starter).run();
}
