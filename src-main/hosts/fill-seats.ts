// From a list of hosts to seated agents, however the agents are started.
import { sumOf } from '../../proto/common/collections.ts';
import { counted } from '../../proto/common/units.ts';
import { ALL_DEVICES, type HostEntry } from '../../proto/hosts/host-list.ts';
import type { FabricSettings } from '../../proto/hosts/inventory.ts';
import { inputError, ProblemError, problemsOf } from '../../proto/problem.ts';
import type { Agent, AgentProcess, HostProgress, LaunchContext, Seat, SeatedAgent } from '../leader/launcher.ts';
import { allOrProblems } from './all-or-problems.ts';
import { adaptersOf } from './launching.ts';
import { fabricSettingsFor, followerCountOf, seatsOn } from './seating.ts';
import { throwIfInterrupted } from './ssh/failures.ts';

/** Until one has told, hosts with the device `all` are thought to have this many, so that few are woken in vain. */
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
interface Woken {
  name: string;
  first: Agent;
  seats: Seat[];
}

function tooFew({ hosts, source }: Place, groupSize: number, seatCount: number): ProblemError {
  const places = seatCount === hosts.length ? '' : `, with ${counted(seatCount, 'follower')} in all`;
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

class Seating {
  readonly #place: Place;
  readonly #context: LaunchContext;
  readonly #starter: AgentStarter;

  constructor(place: Place, context: LaunchContext, starter: AgentStarter) {
    this.#place = place;
    this.#context = context;
    this.#starter = starter;
  }

  async run(): Promise<SeatedAgent[]> {
    const woken = await this.#wakeEnough();
    let wanted = this.#context.groupSize ?? Number.POSITIVE_INFINITY;
    const filling = woken.map((one) => {
      const seats = one.seats.slice(0, wanted);
      wanted -= seats.length;
      return this.#onHost(one.name, this.#fill({ ...one, seats }));
    });
    const seated = (await allOrProblems(filling)).flatMap((seats) => seats ?? []);
    if (this.#context.groupSize !== undefined) this.#noteSurplus(seated, woken);
    return seated;
  }

  #noteSurplus(seated: readonly Seat[], woken: readonly Woken[]): void {
    const { hosts, source } = this.#place;
    const usedHosts = new Set(seated.map(({ host }) => host)).size;
    const seatCount = sumOf(woken, ({ seats }) => seats.length);
    if (usedHosts === hosts.length && seated.length === seatCount) return;
    const aliases = seated.map(({ alias }) => alias);
    const shown = aliases.length > 4 ? `${aliases[0]} to ${aliases.at(-1)}` : aliases.join(', ');
    const used =
      usedHosts < hosts.length
        ? `${usedHosts} of ${counted(hosts.length, source.unit)}`
        : `${seated.length} of ${counted(seatCount, 'follower')}`;
    this.#context.onWarning({
      kind: 'input',
      message: `Using the first ${used} (${shown}), because group_size is ${seated.length}.`,
    });
  }

  /** Hosts past those that are needed are left alone. */
  async #wakeEnough(): Promise<Woken[]> {
    const { hosts, fabric } = this.#place;
    const { groupSize } = this.#context;
    const counts = hosts.map((host) => followerCountOf(host, fabric));
    const wanted = groupSize ?? Number.POSITIVE_INFINITY;
    const woken: Woken[] = [];
    let [seatCount, next, guess] = [0, 0, USUAL_MOST_ADAPTERS];
    while (seatCount < wanted && next < hosts.length) {
      const first = next;
      for (let expected = seatCount; expected < wanted && next < hosts.length; next++)
        expected += counts[next] ?? guess;
      const waking = hosts.slice(first, next).map((host) => this.#onHost(host.name, this.#wake(host)));
      for (const [index, one] of (await allOrProblems(waking)).entries()) {
        if (!one) continue;
        woken.push(one);
        seatCount += one.seats.length;
        if (counts[first + index] === undefined) guess = one.seats.length;
      }
    }
    if (groupSize !== undefined && seatCount < groupSize) throw tooFew(this.#place, groupSize, seatCount);
    return woken;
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

  async #wake(entry: HostEntry): Promise<Woken> {
    const { fabric } = this.#place;
    const { name } = entry;
    const report: Report = (progress) => this.#context.onProgress({ host: name, ...progress });
    const logName = (entry.followers ?? 1) === 1 ? name : `${name}/0`;
    report({ step: 'connecting' });
    const { agent, address } = await this.#starter.first(entry, logName, report);
    const wantsAll = fabricSettingsFor(entry, fabric).device === ALL_DEVICES;
    const adapters = wantsAll ? await adaptersOf(agent, name, this.#context) : undefined;
    return { name, first: agent, seats: seatsOn(entry, fabric, { adapters, sshAddress: address }) };
  }

  async #fill({ name, first, seats }: Woken): Promise<SeatedAgent[]> {
    if (seats.length === 0) await first.dismiss();
    const seated = await allOrProblems(
      seats.map(async (seat, index) => ({
        ...seat,
        agent: index === 0 ? first : await this.#context.adopt(await this.#starter.another(name), seat.alias),
      })),
    );
    this.#context.onProgress({ host: name, step: 'ready', ...(seats.length === 0 && { detail: 'not needed' }) });
    return seated;
  }
}

/** Resolves to the followers in id order. Rejects with a ProblemError that names every bad host. */
export function fillSeats(place: Place, context: LaunchContext, starter: AgentStarter): Promise<SeatedAgent[]> {
  return new Seating(place, context, starter).run();
}
