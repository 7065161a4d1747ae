import type { ProbeView } from '../../../src-shared/api/probes.ts';
import { type Diagnostic, describeDiagnostic } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { PortErrors } from '../../../src-shared/model/probes/probes.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { ProbeChartBuilder } from '../../../src-shared/presentation/probe-charts.ts';
import { readProbes } from '../../experiment/probes/probe-file.ts';
import type { ProbeControl } from '../../leader/probes/probe-hub.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import type { AppContext, Service } from '../context.ts';
import type { Shared } from '../shared.ts';

const UPDATE_MS = 500;

/** The run that each app has going. */
const liveRuns = new WeakMap<AppContext, LiveProbes>();

/** A run's probes, from when it has a folder until `close`. After that, pages read the folder. */
export class LiveProbes {
  private control: ProbeControl | undefined;
  private readonly builders = new Map<number, ProbeChartBuilder>();
  private readonly errorCounters = new Map<number, PortErrors>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: AppContext,
    readonly id: string,
  ) {
    liveRuns.set(context, this);
  }

  open(control: ProbeControl): void {
    this.control = control;
  }

  add(event: RunEvent): void {
    const builder = 'probe' in event ? this.builders.get(event.probe.number) : undefined;
    if (event.type === 'probe-added') this.builders.set(event.probe.number, new ProbeChartBuilder(event.probe));
    else if (event.type === 'probe-values') for (const value of event.values) builder?.add(value);
    else if (event.type === 'probe-removed' && builder) builder.isRemoved = true;
    else if (event.type === 'error-counters') this.errorCounters.set(event.port.followerId, event.port);
    else return;
    this.timer ??= setTimeout(() => this.announce(), UPDATE_MS);
  }

  view(): ProbeView {
    return {
      charts: [...this.builders.values()].map((builder) => builder.chart()),
      // The last reading is not missing while the run goes on.
      errorCounters: [...this.errorCounters.values()].map((port) => ({ ...port, complete: true })),
      isOpen: this.control !== undefined,
    };
  }

  change(make: (control: ProbeControl) => void): void {
    if (!this.control) throw inputError('The hosts are not ready for probes yet.');
    make(this.control);
    this.announce();
  }

  close(): void {
    liveRuns.delete(this.context);
    this.announce();
  }

  private announce(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.context.emit('probes.changed', { id: this.id });
  }
}

export function probesService(context: AppContext, { records }: Shared): Service<'probes'> {
  const liveRun = (id: string): LiveProbes | undefined =>
    liveRuns.get(context)?.id === id ? liveRuns.get(context) : undefined;
  function change(id: string, make: (control: ProbeControl) => void): void {
    const live = liveRun(id);
    if (!live) throw inputError('The run is over.');
    live.change(make);
  }
  const add = (id: string, source: Uint8Array | string, describe: (mistake: Diagnostic) => string): void =>
    change(id, (control) => control.add(readProbes(source, describe, { beside: control.running })));

  return {
    view: ({ id }) => liveRun(id)?.view() ?? records.reading('probes')({ id }),
    add: ({ id, text }) => add(id, text, ({ message }) => message),
    addFile: ({ id, file }) => add(id, context.readPicked(file), (mistake) => describeDiagnostic(file.name, mistake)),
    remove: ({ id, name }) => change(id, (control) => control.remove(name)),
  };
}
