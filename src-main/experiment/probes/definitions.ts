// From a probe as it is written to a probe as it runs, and what can be wrong with it.

import { durationToNs, NS_PER_MS, NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { formatNs } from '../../../src-shared/common/units.ts';
import type { FieldIssue, FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import { interfaceCounters, metricOf, namedMetrics } from '../../../src-shared/model/probes/metrics.ts';
import {
  aggregations,
  causesOf,
  type Probe,
  periodsNsOf,
  type Trigger,
} from '../../../src-shared/model/probes/probes.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import {
  CounterValue,
  type ProbeDefinition,
  ProbePhase,
  type ProbeTrigger,
} from '../../../src-shared/wire/generated/messages.ts';
import { closestName, quoted } from '../syntax/wording.ts';
import { defaultProbes } from './defaults.ts';
import { readHostTerms } from './host-selection.ts';

export const MOST_PROBES = 100;
const SHORTEST_PERIOD_NS = 50 * NS_PER_MS;
const LONGEST_PERIOD_NS = 86_400 * NS_PER_SECOND;
const EVERY_SECOND: Trigger = { kind: 'period', periodNs: NS_PER_SECOND };

const phases = {
  [ProbePhase.CONNECT]: 'connect',
  [ProbePhase.TRAFFIC]: 'traffic',
  [ProbePhase.COLLECT]: 'collect',
} as const;
const counterValues = { [CounterValue.RATE]: 'rate', [CounterValue.RISE]: 'rise', [CounterValue.RAW]: 'raw' } as const;

function triggerOf({ once, period, phase, onProduced, onForwarded }: ProbeTrigger): Trigger | undefined {
  if (once) return { kind: 'once' };
  if (period) return { kind: 'period', periodNs: durationToNs(period) };
  if (phase) return { kind: 'phase', phase: phases[phase] };
  if (onProduced !== undefined) return { kind: 'produced', probe: onProduced };
  return onForwarded === undefined ? undefined : { kind: 'forwarded', probe: onForwarded };
}

const isAtConnect = (trigger: Trigger | undefined): boolean => trigger?.kind === 'phase' && trigger.phase === 'connect';

function counterValueOf({ metric, counter }: ProbeDefinition, triggers: Trigger[]): Probe['counter'] {
  if (metricOf(metric)?.nature !== 'counter') return null;
  if (counter) return counterValues[counter];
  if (periodsNsOf({ triggers }).length > 0) return 'rate';
  return triggers.every((trigger) => trigger.kind === 'once' || isAtConnect(trigger)) ? 'raw' : 'rise';
}

export function probeOf(definition: ProbeDefinition): Probe {
  const { name, metric, hosts, trigger, ewmaWeight = null, filter, aggregation } = definition;
  const triggers = trigger.length > 0 ? trigger.flatMap((one) => triggerOf(one) ?? []) : [EVERY_SECOND];
  return {
    name,
    metric,
    hosts,
    triggers,
    counter: counterValueOf(definition, triggers),
    ewmaWeight,
    filter: { above: filter?.above, below: filter?.below, changed: filter?.changed || undefined },
    aggregation: aggregations[aggregation] ?? 'none',
  };
}

type Mistake = [path: FieldPath, message: string];

function suggestion(written: string, names: readonly string[]): string {
  const closest = closestName(written, names);
  return closest ? ` Did you mean '${closest}'?` : '';
}

function* metricMistakes({ metric, counter }: ProbeDefinition): Generator<Mistake> {
  const nature = metricOf(metric)?.nature;
  const help =
    suggestion(metric, [...namedMetrics.keys(), ...interfaceCounters]) ||
    ' Name one such as cpu.busy or errors.retransmits, or a counter as port.NAME, hw.NAME or ethtool.NAME.';
  if (!nature)
    yield [['metric'], `${metric ? `There is no metric ${quoted(metric)}.` : 'A probe needs a metric.'}${help}`];
  else if (nature !== 'counter' && counter) yield [['counter'], `${metric} is not a counter, so leave counter out.`];
}

function* hostMistakes({ hosts }: ProbeDefinition, groupSize = Infinity): Generator<Mistake> {
  for (const [index, text] of hosts.entries()) {
    try {
      const beyond = readHostTerms(text).find((term) => 'last' in term && term.last >= groupSize);
      if (beyond)
        yield [['hosts', index], `${quoted(beyond.text)} goes beyond the run's followers, 0 to ${groupSize - 1}.`];
    } catch (error) {
      yield [['hosts', index], messageOf(error)];
    }
  }
}

function* valueMistakes({ ewmaWeight, filter }: ProbeDefinition): Generator<Mistake> {
  if (ewmaWeight !== undefined && !(ewmaWeight > 0 && ewmaWeight <= 1))
    yield [['ewma_weight'], 'ewma_weight must be above 0 and at most 1.'];
  for (const bound of ['above', 'below'] as const) {
    if (!Number.isFinite(filter?.[bound] ?? 0)) yield [['filter', bound], `${bound} must be a finite number.`];
  }
  if (filter?.above !== undefined && filter.below !== undefined && filter.above >= filter.below)
    yield [['filter', 'below'], `No value is both above ${filter.above} and below ${filter.below}.`];
}

/** The way from `from` to `to` along the triggers, if there is one. */
function chain(
  from: string,
  to: string,
  all: ReadonlyMap<string, Probe>,
  seen = new Set<string>(),
): string[] | undefined {
  if (from === to) return [to];
  const probe = all.get(from);
  if (!probe || seen.has(from)) return undefined;
  seen.add(from);
  for (const cause of causesOf(probe)) {
    const rest = chain(cause, to, all, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

function* triggerMistakes(definition: ProbeDefinition, all: ReadonlyMap<string, Probe>): Generator<Mistake> {
  const { name, metric, counter } = probeOf(definition);
  for (const [index, trigger] of definition.trigger.map(triggerOf).entries()) {
    if (!trigger) {
      yield [['trigger', index], 'A trigger needs one of once: true, period, phase, on_produced and on_forwarded.'];
    } else if (trigger.kind === 'period') {
      if (trigger.periodNs < SHORTEST_PERIOD_NS || trigger.periodNs > LONGEST_PERIOD_NS)
        yield [['trigger', index, 'period'], `A period must be from ${formatNs(SHORTEST_PERIOD_NS)} to a day.`];
    } else if ('probe' in trigger) {
      const path = ['trigger', index, `on_${trigger.kind}`];
      const cycle = chain(trigger.probe, name, all);
      if (cycle) yield [path, `These triggers form a cycle: ${[name, ...cycle].map(quoted).join(' waits for ')}.`];
      else if (!all.has(trigger.probe))
        yield [path, `There is no probe ${quoted(trigger.probe)}.${suggestion(trigger.probe, [...all.keys()])}`];
    } else if (isAtConnect(trigger) && (counter === 'rate' || metricOf(metric)?.nature === 'mean')) {
      yield [['trigger', index, 'phase'], 'This value is taken between two readings, and CONNECT is the first.'];
    }
  }
}

export interface ProbeSetting {
  /** Where it is known. */
  groupSize?: number;
  /** The probes that these join. By default, the default set. */
  beside?: readonly Probe[];
}

/** Paths begin at the field `probes`, which a probe file and a campaign both have. */
export function checkProbes(definitions: readonly ProbeDefinition[], setting: ProbeSetting = {}): FieldIssue[] {
  const { groupSize, beside = defaultProbes } = setting;
  if (definitions.length > MOST_PROBES)
    return [
      { severity: 'error', path: ['probes', MOST_PROBES], message: `A run takes at most ${MOST_PROBES} probes.` },
    ];
  const all = new Map([...beside, ...definitions.map(probeOf)].map((probe) => [probe.name, probe]));
  return definitions.flatMap((definition, index) => {
    const { name } = definition;
    const mistakes: Mistake[] = [];
    if (!/^[A-Za-z0-9][\w.-]{0,63}$/.test(name))
      mistakes.push([
        ['name'],
        'A probe needs a name of up to 64 letters, digits, dots, dashes and underscores, which begins with a letter or digit.',
      ]);
    else if (definitions.findIndex((other) => other.name === name) < index)
      mistakes.push([['name'], `There is already a probe ${quoted(name)}.`]);
    mistakes.push(
      ...metricMistakes(definition),
      ...hostMistakes(definition, groupSize),
      ...triggerMistakes(definition, all),
      ...valueMistakes(definition),
    );
    return mistakes.map(
      ([path, message]): FieldIssue => ({ severity: 'error', path: ['probes', index, ...path], message }),
    );
  });
}
