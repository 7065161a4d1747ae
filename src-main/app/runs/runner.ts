// Runs one experiment at a time, and keeps every page up with it.
import type { LiveSnapshot, StartRequest } from '../../../src-shared/api/runs.ts';
import { describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { inputError, type Problem, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import { extended, NO_SERIES } from '../../../src-shared/model/runs/thin-series.ts';
import { type Plan, planExperiment } from '../../experiment/plan.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { runExperiment } from '../../studies/run-experiment.ts';
import type { AppContext } from '../context.ts';
import { launcherForTarget } from '../hosts/launchers.ts';
import { LiveView } from './live-view.ts';
import { LiveProbes } from './probes-service.ts';

const UPDATE_MS = 150;

function planFor({ name, text, timeNs }: StartRequest): { plan: Plan; warnings: Problem[] } {
  const { config, diagnostics } = readConfig(text, { experimentTimeNs: timeNs });
  if (!config) {
    const errors = diagnostics.filter(isError).map((one) => describeDiagnostic(name, one));
    throw inputError(errors.slice(0, 5).join('\n'), 'Mend it on the Experiment screen.');
  }
  const warnings = diagnostics.map(
    ({ line, column, message }): Problem => ({ kind: 'input', message: `${name}:${line}:${column}: ${message}` }),
  );
  return { plan: planExperiment(config), warnings };
}

export class Runner {
  #view: LiveView | undefined;
  #stop = new AbortController();
  #series = NO_SERIES;
  #sequence = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly context: AppContext) {}

  /** Resolves to the run's id once it has a folder. The run goes on from there. */
  start(request: StartRequest): Promise<string> {
    const [busy] = this.context.activities();
    // Two at once would each spoil the other's figures.
    if (busy) throw inputError(`Something else is under way: ${busy}`, 'Wait for it to end, or stop it.');
    const planned = planFor(request);
    return new Promise((resolve, reject) => {
      this.context
        .during(`"${request.name}" is running.`, (quitting) => this.#run(request, planned, quitting, resolve))
        .catch((error: unknown) => reject(new ProblemError(...problemsOf(error))));
    });
  }

  stop(id: string): void {
    if (this.#view?.facts.id !== id) return;
    this.#view.stopping = true;
    this.#stop.abort();
    this.#send();
  }

  snapshot(): LiveSnapshot {
    return { sequence: this.#sequence, run: this.#view?.picture() ?? null, series: this.#series };
  }

  async #run(
    { name, tags, target }: StartRequest,
    { plan, warnings }: ReturnType<typeof planFor>,
    quitting: AbortSignal,
    onStarted: (id: string) => void,
  ): Promise<void> {
    const launcher = await launcherForTarget(this.context, target);
    const stop = new AbortController();
    let view: LiveView | undefined;
    let probes: LiveProbes | undefined;
    try {
      const { record } = await runExperiment({
        experiment: plan.config,
        name,
        tags,
        warnings,
        launcher,
        signal: AbortSignal.any([stop.signal, quitting]),
        onOpened: ({ id }) => {
          view = new LiveView({ id, name, target: launcher.description }, plan);
          probes = new LiveProbes(this.context, id);
          [this.#view, this.#stop, this.#series] = [view, stop, NO_SERIES];
          this.#send();
          onStarted(id);
        },
        onProbesOpen: (control) => probes?.open(control),
        onEvent: (event) => {
          probes?.add(event);
          view?.add(event);
          if (event.type !== 'log') this.#timer ??= setTimeout(() => this.#send(), UPDATE_MS);
        },
      });
      view?.end(record);
    } catch (error) {
      view?.end({ outcome: 'failed', problems: [...problemsOf(error)] });
      throw error;
    } finally {
      probes?.close();
      if (view) this.#send();
    }
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#view) return;
    const points = this.#view.takePoints();
    this.#series = extended(this.#series, points);
    this.context.emit('runs.progress', { sequence: ++this.#sequence, run: this.#view.picture(), points });
  }
}
