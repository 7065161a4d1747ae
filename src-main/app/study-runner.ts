// Conducts one study at a time, and keeps every page up with it.

import type { RecordLink } from '../../src-shared/api/records.ts';
import type { LiveSnapshot } from '../../src-shared/api/runs.ts';
import { MOST_INLINE_PATHS } from '../../src-shared/model/fabric/figures.ts';
import { inputError, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import type { RecordKind } from '../../src-shared/model/records.ts';
import { extended, NO_SERIES } from '../../src-shared/model/runs/thin-series.ts';
import { leaveExports } from '../reports/export-record.ts';
import { StudyProgress } from '../studies/progress.ts';
import { RunProgress } from '../studies/run-progress.ts';
import type { Conclusion, Planned, StudyEvent } from '../studies/study.ts';
import type { AppContext } from './context.ts';
import { prompterOf } from './hosts/page-prompter.ts';
import { LiveProbes } from './runs/probes-service.ts';

const RUN_NEWS_MS = 150;
/** Pages fetch the whole check at each piece of news, so a large one is announced less often. */
const CHECK_NEWS_MS = 100;
const PATHS_PER_MS = 20;
const PATHS_PER_MEMBER = 5;
const NEWS_MS_PER_HOST = 2;

function msBetweenNews({ check, acceptance }: StudyProgress): number {
  if (acceptance) return RUN_NEWS_MS + NEWS_MS_PER_HOST * acceptance.hosts.length;
  if (!check) return RUN_NEWS_MS;
  const { paths, members } = check.record;
  return CHECK_NEWS_MS + (Math.min(MOST_INLINE_PATHS, paths.length) + PATHS_PER_MEMBER * members.length) / PATHS_PER_MS;
}

interface Current {
  progress: StudyProgress;
  stopper: AbortController;
}

export class StudyRunner {
  #current: Current | undefined;
  /** The Run screen goes on showing it after its end. */
  #lastRun: RunProgress | undefined;
  #series = NO_SERIES;
  #sequence = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly context: AppContext) {}

  /** Of the study that is going on. */
  get progress(): StudyProgress | undefined {
    return this.#current?.progress;
  }

  /** Resolves once the study has a record. It goes on from there. */
  start(activity: string, plan: () => Promise<Planned<Conclusion>>): Promise<RecordLink> {
    const [busy] = this.context.activities();
    // Two at once would each spoil the other's figures.
    if (busy) throw inputError(`Something else is under way: ${busy}`, 'Wait for it to end, or stop it.');
    return new Promise((resolve, reject) => {
      this.context
        .during(activity, async (quitting) => resolve(await this.#conduct(await plan(), quitting, resolve)))
        .catch((error: unknown) => reject(new ProblemError(...problemsOf(error))));
    });
  }

  /** What the study of that record is doing. Null unless this app runs it. */
  activityOf({ id, isCopy }: { id: string; isCopy: boolean }): string | null {
    const { record, step, note } = this.progress ?? {};
    if (isCopy || record?.id !== id) return null;
    return note?.code === 'waiting-for-hosts' ? note.message : (step?.activity ?? 'Starting');
  }

  /** With no id, whichever study of that kind is going on. */
  stop(kind: RecordKind, id?: string): void {
    const { record, run } = this.progress ?? {};
    if (record?.kind !== kind || (id ?? record.id) !== record.id) return;
    if (run) run.stopping = true;
    this.#current?.stopper.abort();
    this.#announce();
  }

  snapshot(): LiveSnapshot {
    return { sequence: this.#sequence, run: this.#lastRun?.picture() ?? null, series: this.#series };
  }

  async #conduct(
    study: Planned<Conclusion>,
    quitting: AbortSignal,
    onOpened: (link: RecordLink) => void,
  ): Promise<RecordLink> {
    // Loaded only now, because gRPC is slow to start.
    const { conduct } = await import('../studies/conduct.ts');
    const { progress, stopper } = (this.#current = { progress: new StudyProgress(), stopper: new AbortController() });
    let probes: LiveProbes | undefined;
    const onEvent = (event: StudyEvent): void => {
      const isNews = progress.add(event);
      if (event.type === 'step' && (event.sweep || event.search)) this.#announceList();
      // Its own page shows such a record.
      if (progress.holdsItsRuns && event.type !== 'opened') return;
      if (event.type === 'run-started') {
        probes = new LiveProbes(this.context, event.run.id);
        [this.#lastRun, this.#series] = [progress.run, NO_SERIES];
      }
      if (event.type === 'probes-open') probes?.open(event.control);
      if (event.type === 'run') probes?.add(event.event);
      if (event.type === 'opened') {
        this.#announce();
        this.#announceList();
        onOpened({ kind: event.record.kind, id: event.record.id });
      } else if (isNews || event.type !== 'run' || event.event.type === 'host') {
        this.#timer ??= setTimeout(() => this.#announce(), msBetweenNews(progress));
      }
    };
    try {
      const signal = AbortSignal.any([stopper.signal, quitting]);
      const { record } = await conduct(study, { signal, prompter: prompterOf(this.context), onEvent });
      await leaveExports(record);
      return { kind: record.kind, id: record.id };
    } catch (error) {
      progress.run?.end({ outcome: 'failed', problems: [...problemsOf(error)] });
      throw error;
    } finally {
      probes?.close();
      // A page that hears of the end must find it ended.
      this.#current = undefined;
      this.#announce(progress);
      this.#announceList(progress);
    }
  }

  #announceList(progress = this.progress): void {
    this.context.emit('records.changed', null);
    if (progress?.record?.kind === 'fabric') this.context.emit('fabric.listChanged', null);
  }

  #announce(progress = this.progress): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (progress?.record?.kind === 'fabric') this.context.emit('fabric.checkChanged', { id: progress.record.id });
    if (progress?.record?.kind === 'acceptance') this.context.emit('accept.changed', { id: progress.record.id });
    if (!progress?.run || progress.holdsItsRuns) return;
    const points = progress.run.takePoints();
    this.#series = extended(this.#series, points);
    this.context.emit('runs.progress', { sequence: ++this.#sequence, run: progress.run.picture(), points });
  }
}
