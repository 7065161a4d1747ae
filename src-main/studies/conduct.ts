// The one runner. It answers what any study asks, from a session, a run's recorder and the log of earlier answers.

import { randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDisconnection } from '../../src-shared/model/problem-codes.ts';
import type { HostLauncher } from '../hosts/launching.ts';
import type { Prompter } from '../hosts/ssh/prompter.ts';
import { leadByHand } from '../leader/by-hand.ts';
import type { OpenCluster } from '../leader/cluster.ts';
import type { RunEvent } from '../leader/run-events.ts';
import type { RecordedRun, RecordingRequest, RunContext } from '../results/record/recorded-run.ts';
import { MAX_SEED, recordRun } from '../results/record/recorded-run.ts';
import { launcherOn } from '../session/launchers.ts';
import type { Measured } from '../session/measured.ts';
import { MeasuredBuilder } from '../session/measured.ts';
import { type Measurement, type MeasureOptions, Session } from '../session/session.ts';
import { AnswerLog } from './answer-log.ts';
import type { Asks, Planned, SessionRequest, Study, StudyEvent } from './study.ts';
import { type StudyWatcher, studyWatchers } from './watchers.ts';

export interface ConductOptions {
  signal: AbortSignal;
  prompter: Prompter;
  onEvent: (event: StudyEvent) => void;
  /** In place of the target's own. */
  launcher?: HostLauncher;
  /** In place of the leader's own way of connecting to agents and running them. */
  openCluster?: OpenCluster;
}

type Answers = { [Name in keyof Asks]: (given: Asks[Name][0]) => Promise<Asks[Name][1]> };

/** A lost host or a stop says nothing of the fabric, so a resumed study measures that again. */
const isFinal = ({ problems }: Measured): boolean => problems.every(({ kind }) => kind === 'fabric');

class Conductor {
  private hosts: { request: SessionRequest; session: Session | undefined; log: AnswerLog | undefined } | undefined;
  private run: RunContext | undefined;

  constructor(
    private readonly options: ConductOptions,
    private readonly watchers: readonly StudyWatcher[],
  ) {}

  /** What fails is thrown into the study, at the place where it asked. */
  async drive<Result>(study: Study<Result>): Promise<Result> {
    let next = await study.next();
    while (!next.done) {
      const answer = this.answers[next.value.ask] as (given: unknown) => Promise<unknown>;
      next = await answer(next.value.given).then(
        (value) => study.next(value),
        (error: unknown) => study.throw(error),
      );
    }
    return next.value;
  }

  private readonly answers: Answers = {
    session: ({ request, study }) => this.inSession(request, study),
    run: ({ request, study }) => this.keepAsRun(request, study),
    hold: async () => this.session.hold(),
    connect: async () => ({ members: await this.session.connect(), machines: this.session.machines }),
    restart: async (aliases) => this.session.restart(aliases),
    machines: async () => this.session.machines,
    survey: async () => this.session.survey(),
    counters: async (given) => {
      const read = () => this.session.counters(given.ports);
      return given.isBaseline && this.hosts?.log ? this.hosts.log.answer(given, read, () => true) : read();
    },
    health: async (port) => this.session.health(port),
    meanwhile: async (study) => ({ ended: this.drive(study) }),
    measure: async (given) => {
      if (given.alongside) return this.measureOnce(given);
      return this.hosts?.log?.answer(given, () => this.measure(given), isFinal) ?? this.measure(given);
    },
    asOneAnswer: async ({ question, study, isFinal }) => {
      const { hosts } = this;
      const log = hosts?.log;
      if (!hosts || !log) return this.drive(study);
      hosts.log = undefined;
      return log.answer(question, () => this.drive(study), isFinal).finally(() => (hosts.log = log));
    },
    wait: ({ ms }) => sleep(ms, undefined, { signal: this.options.signal }).catch(() => {}),
  };

  private get session(): Session {
    if (!this.hosts?.session) throw new Error('The study has no agents of its own.');
    return this.hosts.session;
  }

  /** Also aborts when the run's folder cannot be written. */
  private get signal(): AbortSignal {
    return this.run ? AbortSignal.any([this.options.signal, this.run.signal]) : this.options.signal;
  }

  private async inSession(request: SessionRequest, study: Study<unknown>): Promise<unknown> {
    const { place, answersIn } = request;
    const onEvent = (event: RunEvent): void => {
      if (this.run) return this.run.onEvent(event);
      request.onEvent?.(event);
      this.options.onEvent({ type: 'run', event });
    };
    const log = answersIn === undefined ? undefined : await AnswerLog.open(answersIn);
    let session: Session | undefined;
    if (!('listen' in place)) {
      const launcher = this.options.launcher ?? (await launcherOn(place, this.options.prompter));
      const { exclude, skipFailedHosts } = place;
      const options = {
        ...request,
        exclude,
        skipFailedHosts,
        remoteDir: place.remote?.remoteDir,
        graceMs: place.graceMs,
        signal: this.signal,
        onEvent,
      };
      session = new Session(launcher, options, this.options.openCluster);
    }
    this.hosts = { request, session, log };
    try {
      return await this.drive(study);
    } finally {
      await session?.close();
      this.hosts = undefined;
    }
  }

  private async keepAsRun(request: Asks['run'][0]['request'], study: Asks['run'][0]['study']): Promise<RecordedRun> {
    const { onEvent: tell } = this.options;
    const { experiment, name = '', target } = request;
    const listening: Pick<RecordingRequest, 'onOpened' | 'onEvent'> = {
      onOpened: ({ id }) => tell({ type: 'run-started', run: { id, name, target }, experiment }),
      onEvent: (event) => tell({ type: 'run', event }),
    };
    const recorded = await recordRun({ ...request, ...listening }, (run) => {
      this.run = run;
      return this.drive(study({ ...run, signal: this.signal })).finally(() => (this.run = undefined));
    });
    tell({ type: 'run-ended', run: recorded.record });
    return recorded;
  }

  /** One that a closed connection cut short is made once more, unless it is kept as a run, which then says what happened. */
  private async measure(measurement: Measurement): Promise<Measured> {
    const first = await this.measureOnce(measurement);
    const [cause] = first.problems;
    if (this.run || !cause || !isDisconnection(cause) || !(await this.hosts?.session?.reconnect())) return first;
    return this.measureOnce(measurement);
  }

  private async measureOnce(measurement: Measurement): Promise<Measured> {
    const { alongside } = measurement;
    const signal = alongside?.signal ?? this.signal;
    const run = measurement.isUnrecorded ? undefined : this.run;
    const measured = new MeasuredBuilder(measurement.perQueuePair, measurement.perTarget);
    const watching = this.watchers.map((watcher) => watcher.onMeasurement(measurement.experiment));
    const options: MeasureOptions = {
      signal,
      seed: run?.seed ?? randomInt(MAX_SEED + 1),
      onEvent(event) {
        measured.add(event);
        run?.onEvent(event);
        alongside?.onEvent(event);
        for (const tell of watching) tell(event);
      },
      onProbesOpen: run && ((control) => this.options.onEvent({ type: 'probes-open', control })),
    };
    // Agents that were started for an earlier run left out the same hosts.
    for (const warning of this.hosts?.session?.leftOut ?? []) run?.onEvent({ type: 'warning', warning });
    const place = this.hosts?.request.place;
    const { experiment, probes } = measurement;
    const ending =
      place && 'listen' in place
        ? leadByHand({ experiment, probes, ...options }, place.listen)
        : this.session.measure(measurement, options);
    return measured.finish(await ending.finally(() => watching.map((tell) => tell(null))));
  }
}

export function conduct<Result>(study: Planned<Result>, options: ConductOptions): Promise<Result> {
  // Any number of a study's parts may be waiting on it.
  setMaxListeners(0, options.signal);
  const watchers = [...studyWatchers].map((watch) => watch());
  const onEvent = (event: StudyEvent): void => {
    options.onEvent(event);
    for (const watcher of watchers) watcher.onEvent(event);
  };
  return new Conductor({ ...options, onEvent }, watchers)
    .drive(study({ signal: options.signal, tell: onEvent }))
    .finally(() => watchers.map((watcher) => watcher.onEnd()));
}
