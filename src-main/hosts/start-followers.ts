// From a list of hosts to running followers, however the agents are started.
import { sumOf } from '../../src-shared/common/collections.ts';
import { counted } from '../../src-shared/common/units.ts';
import { type HostEntry, isSelection } from '../../src-shared/model/hosts/host-list.ts';
import type { FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { inputError, type Problem, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import { allOrProblems } from './all-or-problems.ts';
import { type SelectedAdapters, selectionWarnings } from './device-selection.ts';
import { fabricSettingsFor, followerCountOf, followersOn } from './follower-specs.ts';
import type { Agent, AgentProcess, FollowerSpec, HostProgress, LaunchContext, Member } from './launcher.ts';
import { adaptersOf, inventoryOf } from './launching.ts';
import { throwIfInterrupted } from './ssh/failures.ts';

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
  /** Where its device is a selection. */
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

  constructor(place: Place, context: LaunchContext, starter: AgentStarter) {
    this.#place = place;
    this.#context = context;
    this.#starter = starter;
  }

  async run(): Promise<Member[]> {
    const woken = await this.#wakeEnough();
    let wanted = this.#context.groupSize ?? Number.POSITIVE_INFINITY;
    const filling = woken.map((one) => {
      const specs = one.specs.slice(0, wanted);
      wanted -= specs.length;
      return this.#onHost(one.name, this.#fill({ ...one, specs }));
    });
    const members = (await allOrProblems(filling)).flatMap((specs) => specs ?? []);
    const used = new Set(members.map(({ host }) => host));
    for (const warning of warningsOf(woken.filter(({ name }) => used.has(name)))) this.#context.onWarning(warning);
    if (this.#context.groupSize !== undefined) this.#noteSurplus(members, woken);
    return members;
  }

  #noteSurplus(members: readonly FollowerSpec[], woken: readonly Woken[]): void {
    const { hosts, source } = this.#place;
    const usedHosts = new Set(members.map(({ host }) => host)).size;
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
    this.#context.onWarning({
      kind: 'input',
      code: 'hosts-left-over',
      message: `Using the first ${used} (${shown}), because group_size is ${members.length}.`,
      values: { leftOut },
    });
  }

  /** Hosts past those that are needed are left alone. */
  async #wakeEnough(): Promise<Woken[]> {
    const { hosts, fabric } = this.#place;
    const { groupSize } = this.#context;
    const counts = hosts.map((host) => followerCountOf(host, fabric));
    const wanted = groupSize ?? Number.POSITIVE_INFINITY;
    const reached: Reached[] = [];
    let woken: Woken[] = [];
    let [followerCount, next, guess] = [0, 0, USUAL_MOST_ADAPTERS];
    while (followerCount < wanted && next < hosts.length) {
      const first = next;
      for (let expected = followerCount; expected < wanted && next < hosts.length; next++)
        expected += counts[next] ?? guess;
      const waking = hosts.slice(first, next).map((host) => this.#onHost(host.name, this.#wake(host)));
      reached.push(...(await allOrProblems(waking)).flatMap((one) => one ?? []));
      woken = this.#placeFollowers(reached);
      followerCount = sumOf(woken, ({ specs }) => specs.length);
      guess = woken.findLast(({ selected }) => selected)?.specs.length ?? guess;
    }
    if (groupSize === undefined || followerCount >= groupSize) return woken;
    const lacking = warningsOf(woken).filter(({ code }) => code === 'rail-missing');
    throw new ProblemError(...tooFew(this.#place, groupSize, followerCount).problems, ...lacking);
  }

  /** Which of a host's ports are rails shows only beside the other hosts. */
  #placeFollowers(reached: readonly Reached[]): Woken[] {
    const { fabric } = this.#place;
    const inspected = reached.flatMap(({ entry, inventory }) =>
      inventory ? { name: entry.name, inventory, settings: fabricSettingsFor(entry, fabric) } : [],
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
    const inventory = isSelection(fabricSettingsFor(entry, fabric).device) ? await inventoryOf(agent) : undefined;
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
