// Checking and cleaning hosts. Main keeps how each goes, so that it outlives the page that asked for it.

import type { HostStatus, HostVisit, RunTarget } from '../../../src-shared/api/hosts.ts';
import type { Diagnosis } from '../../../src-shared/model/hosts/diagnosis.ts';
import { inputError, problemsOf } from '../../../src-shared/model/problem.ts';
import { digestOf } from '../../hosts/diagnosis/digest.ts';
import { loadHostList } from '../../hosts/lists/store.ts';
import { pace } from '../../storage/pace.ts';
import { doctorStudy } from '../../studies/doctor.ts';
import type { AppContext } from '../context.ts';
import { remoteOptions } from './deployment-settings.ts';
import { narrowedTo, statusOnceJudged, statusOnTheWay } from './host-statuses.ts';
import { prompterOf } from './page-prompter.ts';
import { usableTargetOf } from './targets.ts';

const NEWS_INTERVAL_MS = 150;

/** A saved list's name, or null for this computer. */
type Place = string | null;

class Visit {
  readonly stopping = new AbortController();
  readonly statuses: Map<string, HostStatus>;
  readonly facts: Omit<HostVisit, 'hosts' | 'inspectedCount'>;
  diagnosis: Diagnosis | undefined;
  ended: Promise<void> = Promise.resolve();
  #news: NodeJS.Timeout | undefined;

  constructor(
    about: Pick<HostVisit, 'purpose' | 'device'>,
    hosts: readonly string[],
    private readonly onChange: () => void,
  ) {
    const startedAtMs = Date.now();
    this.facts = { ...about, startedAtMs, state: 'running', isStale: false, digest: null, problems: [], warnings: [] };
    this.statuses = new Map(hosts.map((host) => [host, { host, state: 'waiting', label: 'Waiting' }]));
  }

  report(status: HostStatus): void {
    this.statuses.set(status.host, status);
    this.#news ??= setTimeout(() => this.#tell(), NEWS_INTERVAL_MS);
  }

  async follow(work: Promise<void>): Promise<void> {
    this.#tell();
    try {
      await work;
      this.facts.state = 'finished';
    } catch (error) {
      const isStopped = this.stopping.signal.aborted;
      this.facts.state = isStopped ? 'stopped' : 'failed';
      this.facts.problems = isStopped ? [] : problemsOf(error);
      const causes = new Map(this.facts.problems.map(({ host, message }) => [host, message]));
      for (const { host, state } of this.statuses.values()) {
        // Stopping makes every login that was under way fail, which says nothing of its host.
        if (state === 'good' || (state === 'bad' && !isStopped)) continue;
        this.report(
          isStopped
            ? { host, state: 'stopped', label: 'Stopped' }
            : { host, state: 'bad', label: 'Failed', detail: causes.get(host) },
        );
      }
    }
    this.#tell();
  }

  #tell(): void {
    clearTimeout(this.#news);
    this.#news = undefined;
    this.onChange();
  }
}

export class HostVisits {
  readonly #visits = new Map<Place, Visit>();

  constructor(private readonly context: AppContext) {
    context.onQuit(async () => {
      await Promise.all([...this.#visits.keys()].map((place) => this.stop(place)));
    });
  }

  describe(place: Place, host: string | undefined): HostVisit | null {
    const visit = this.#visits.get(place);
    if (!visit) return null;
    const { facts, diagnosis, statuses } = visit;
    const digest = diagnosis && host !== undefined ? digestOf(narrowedTo(diagnosis, host)) : facts.digest;
    return { ...facts, digest, hosts: [...statuses.values()], inspectedCount: diagnosis?.hosts.length ?? 0 };
  }

  async check(target: RunTarget): Promise<void> {
    const place = target.kind === 'list' ? target.name : null;
    const study = doctorStudy(await usableTargetOf(target));
    const hosts = place === null ? [] : (await loadHostList(place)).hosts.map(({ name }) => name);
    const device = target.fabric?.device ?? null;
    // Loaded only now, because gRPC is slow to start.
    const { conduct } = await import('../../studies/conduct.ts');
    this.#begin(place, { purpose: 'check', device }, hosts, async (visit) => {
      const diagnosis = await conduct(study, {
        signal: visit.stopping.signal,
        prompter: prompterOf(this.context),
        onEvent: (news) =>
          news.type === 'run' && news.event.type === 'host' && visit.report(statusOnTheWay(news.event.progress)),
      });
      for (const host of visit.statuses.keys()) {
        await pace();
        visit.report(statusOnceJudged(diagnosis, host));
      }
      visit.diagnosis = diagnosis;
      visit.facts.digest = digestOf(diagnosis);
    });
  }

  async clean(list: string): Promise<void> {
    const { hosts } = await loadHostList(list);
    const { cleanIdleHosts } = await import('../../session/clean-idle-hosts.ts');
    const options = await remoteOptions();
    const names = hosts.map(({ name }) => name);
    this.#begin(list, { purpose: 'clean', device: null }, names, (visit) => {
      for (const host of names) visit.report({ host, state: 'working', label: 'Cleaning' });
      return cleanIdleHosts(
        hosts,
        { ...options, prompter: prompterOf(this.context) },
        {
          signal: visit.stopping.signal,
          onCleaned: (host, removed) =>
            visit.report({
              host,
              state: 'good',
              label: 'Clean',
              detail: removed ? `removed ${removed}` : 'nothing to remove',
            }),
          onWarning: (warning) => void visit.facts.warnings.push(warning),
        },
      );
    });
  }

  async stop(place: Place): Promise<void> {
    const visit = this.#visits.get(place);
    visit?.stopping.abort();
    await visit?.ended;
  }

  async forget(list: string): Promise<void> {
    await this.stop(list);
    this.#visits.delete(list);
  }

  markStale(list: string): void {
    const visit = this.#visits.get(list);
    if (!visit) return;
    visit.facts.isStale = true;
    this.context.emit('hosts.visitChanged', { list });
  }

  #begin(
    list: Place,
    about: Pick<HostVisit, 'purpose' | 'device'>,
    hosts: readonly string[],
    work: (visit: Visit) => Promise<void>,
  ): void {
    if (this.#visits.get(list)?.facts.state === 'running')
      throw inputError('These hosts are being checked or cleaned already.', 'Wait for that, or stop it.');
    const visit = new Visit(about, hosts, () => this.context.emit('hosts.visitChanged', { list }));
    this.#visits.set(list, visit);
    visit.ended = visit.follow(work(visit));
  }
}
